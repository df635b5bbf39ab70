import { ArrayMaxSize, IsArray, IsIn, IsInt, IsOptional, IsString } from 'class-validator';
import { MAX_LOCALES } from './locale-settings.js';

export class SetLocalesDto {
  /** The locale of the entries' own values. Left out, it stays as it was. */
  @IsOptional()
  @IsString()
  default_locale?: string;

  /** Language tags, such as `en` and `fr-CA`. Left out, they stay as they were. */
  @IsOptional()
  @IsString({ each: true })
  @ArrayMaxSize(MAX_LOCALES)
  @IsArray()
  enabled_locales?: string[];

  /** The locales that a read tries after its own and before the default. Left out, they stay. */
  @IsOptional()
  @IsString({ each: true })
  @ArrayMaxSize(MAX_LOCALES)
  @IsArray()
  fallback_chain?: string[];

  /** The `version` that was read. If there is a newer one: 412. */
  @IsOptional()
  @IsInt()
  version?: number;
}

export class LocalesDto {
  default_locale!: string;
  enabled_locales!: string[];
  fallback_chain!: string[];
  /** Goes up by one with each change. Send it as `If-Match`. */
  version!: number;
}

export class DiscardQueryDto {
  /** With `true`, a change that erases translations goes ahead. Without it, that is a 409. */
  @IsOptional()
  @IsIn(['true', 'false'])
  discard_translations?: 'true' | 'false';
}
