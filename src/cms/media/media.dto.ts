import { IsBoolean, IsOptional, IsString, MaxLength, ValidateIf } from 'class-validator';
import { PageDto, PageQueryDto } from '../platform/paging/page.dto.js';

export const MAX_ALT_TEXT_LENGTH = 1000;
export const MAX_FILENAME_LENGTH = 255;

export class MediaDto {
  id!: string;
  filename!: string;
  /** As the bytes show it, whatever the name or the upload said. */
  content_type!: string;
  /** In bytes. */
  size!: number;
  sha256!: string;
  /** In pixels, as the image is shown. Null for a file that has no sizes. */
  width!: number | null;
  height!: number | null;
  alt_text!: string;
  /** Whether the bytes are served without sign-in. */
  public!: boolean;
  /** The path of the bytes on the Content API. */
  url!: string;
  created_at!: string;
}

export class MediaPageDto extends PageDto {
  data!: MediaDto[];
}

export class MediaQueryDto extends PageQueryDto {
  /** Words that must all be in the name or the alt text, whatever their case and accents. */
  @IsOptional()
  @IsString()
  @MaxLength(200)
  q?: string;
}

const isGiven = (_: unknown, value: unknown): boolean => value !== undefined;

export class UpdateMediaDto {
  @ValidateIf(isGiven)
  @IsString()
  @MaxLength(MAX_FILENAME_LENGTH)
  filename?: string;

  /** Null or empty text removes it. */
  @IsOptional()
  @IsString()
  @MaxLength(MAX_ALT_TEXT_LENGTH)
  alt_text?: string | null;

  @ValidateIf(isGiven)
  @IsBoolean()
  public?: boolean;
}
