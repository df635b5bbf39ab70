import { ApiProperty } from '@nestjs/swagger';
import { Transform, type TransformFnParams } from 'class-transformer';
import { IsBoolean, IsIn, IsOptional, IsString, Matches } from 'class-validator';
import { MaxLength, ValidateIf } from 'class-validator';
import { PageDto, PageQueryDto } from '../platform/paging/page.dto.js';

/** The side of the square that each size fits, in pixels. */
export const SIZES = { small: 150, medium: 480, large: 1024 } as const;
export type SizeName = keyof typeof SIZES;
export const SIZE_NAMES = Object.keys(SIZES) as SizeName[];

/** Each size is stored, and anyone may ask for it, so there is a fixed number of widths. */
export const WIDTHS = [160, 320, 480, 640, 768, 1024, 1280, 1600, 1920, 2560] as const;

/** A square by its name, or a width in pixels. */
export type Size = SizeName | (typeof WIDTHS)[number];

export const MAX_ALT_TEXT_LENGTH = 1000;
export const MAX_FILENAME_LENGTH = 255;

export class MediaDto {
  id!: string;
  filename!: string;
  /** As the bytes show it, whatever the name or the upload said. */
  content_type!: string;
  /** In bytes. */
  size!: number;
  /** Of the bytes as they were uploaded. */
  sha256!: string;
  /** In pixels, as the image is shown. Null for other files, and where an image names none. */
  width!: number | null;
  height!: number | null;
  /** Whether `?size=` and `?w=` work for it. */
  has_sizes!: boolean;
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

/** An empty parameter, as a template leaves it, is none. */
const folded = ({ value }: TransformFnParams): unknown =>
  typeof value === 'string' ? value.trim().toLowerCase() || undefined : value;

export class DownloadQueryDto {
  /** A WebP that fits a square of 150, 480 or 1,024 pixels. */
  @IsOptional()
  @Transform(folded)
  @IsIn(SIZE_NAMES)
  @ApiProperty({ enum: SIZE_NAMES, required: false })
  size?: SizeName;

  /** A WebP of this width, or of the image's own if that is less. */
  @IsOptional()
  @Transform(({ value }: TransformFnParams) => (value === '' ? undefined : Number(value)))
  @IsIn(WIDTHS)
  @ApiProperty({ type: Number, enum: WIDTHS, required: false })
  w?: (typeof WIDTHS)[number];

  /** For editors: the bytes as uploaded, with any position that a public file is served without. */
  @IsOptional()
  @Transform(folded)
  @IsIn(['true', 'false'])
  @ApiProperty({ type: Boolean, required: false })
  original?: 'true' | 'false';
}

/** For the API reference only: the form is read as a stream. */
export class UploadDto {
  @ApiProperty({ type: 'array', items: { type: 'string', format: 'binary' } })
  file!: unknown[];
  /** Once for all the files, or once for each. */
  alt_text?: string;
  /** Whether the bytes are served without sign-in. By default they are not. */
  public?: boolean;
}

// eslint-disable-next-line no-control-regex -- it is there to refuse them
const FILENAME = /^(?!\s*$|\.\.?$)[^/\\\x00-\x1f\x7f-\x9f]+$/;

const isGiven = (_: unknown, value: unknown): boolean => value !== undefined;

export class UpdateMediaDto {
  @ValidateIf(isGiven)
  @IsString()
  @MaxLength(MAX_FILENAME_LENGTH)
  @Matches(FILENAME, { message: 'filename must be a name, with no slash or control character' })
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
