import { ApiProperty } from '@nestjs/swagger';
import { Transform, type TransformFnParams } from 'class-transformer';
import {
  IsBoolean,
  IsIn,
  IsOptional,
  IsString,
  IsTimeZone,
  MaxLength,
  ValidateBy,
} from 'class-validator';
import { isRecord } from '../../content-types/values/json.js';
import { DATE_ORDERS, type DateOrder } from '../cells/dates.js';
import { DECIMAL_MARKS, type DecimalMark } from '../cells/numbers.js';

export const IMPORT_STATES = ['waiting', 'checking', 'writing', 'done', 'refused'] as const;

export type ImportState = (typeof IMPORT_STATES)[number];

/** The field for each header, or null to leave that column out. */
export type ColumnMap = Record<string, string | null>;

const FLAGS = new Map([
  ...['true', '1', 'yes', 'on'].map((word) => [word, true] as const),
  ...['false', '0', 'no', 'off'].map((word) => [word, false] as const),
]);

const Folded = (): PropertyDecorator =>
  Transform(({ value }: TransformFnParams) => String(value).toLowerCase());

const Satisfies = (test: (text: string) => unknown, message: string): PropertyDecorator =>
  ValidateBy({
    name: 'satisfies',
    validator: {
      defaultMessage: () => message,
      validate(text: string) {
        try {
          return Boolean(test(text));
        } catch {
          return false;
        }
      },
    },
  });

function isColumnMap(json: string): boolean {
  const map: unknown = JSON.parse(json);
  return (
    isRecord(map) && Object.values(map).every((name) => name === null || typeof name === 'string')
  );
}

/** Each may be a part of the form, or a parameter of the query. */
export class ImportOptionsDto {
  /** A unique field, or `id`. A row whose value an entry has updates that entry. By default `id`, if the file has it. */
  @IsOptional()
  @IsString()
  @MaxLength(200)
  match?: string;

  /** The locale whose values the rows hold. */
  @IsOptional()
  @IsString()
  locale?: string;

  /** Checks every row and counts what would change, and writes nothing. */
  @IsOptional()
  @Transform(({ value }: TransformFnParams) => FLAGS.get(String(value).toLowerCase()) ?? 'unknown')
  @IsBoolean({ message: 'dry_run must be true or false' })
  dry_run?: boolean;

  /** A JSON object that gives a header its field, or null to leave its column out. */
  @IsOptional()
  @Satisfies(isColumnMap, 'columns must be a JSON object such as {"Name":"title","Notes":null}')
  columns?: string;

  /** The decimal mark, which settles a number such as `1,234`. */
  @IsOptional()
  @Folded()
  @IsIn(DECIMAL_MARKS)
  @ApiProperty({ enum: DECIMAL_MARKS, required: false })
  decimal?: DecimalMark;

  /** Settles a date such as `03/04/2030`. */
  @IsOptional()
  @Folded()
  @IsIn(DATE_ORDERS)
  @ApiProperty({ enum: DATE_ORDERS, required: false })
  date_order?: DateOrder;

  /** For times that name no zone, such as `Europe/Paris`. */
  @IsOptional()
  @IsTimeZone()
  time_zone?: string;

  /** Of a CSV file with no byte order mark. By default UTF-8. */
  @IsOptional()
  @Satisfies((name) => new TextDecoder(name), 'encoding must be a name such as windows-1252')
  encoding?: string;

  /** The name of the workbook's sheet. By default the one whose headers fit the type. */
  @IsOptional()
  @IsString()
  @MaxLength(200)
  sheet?: string;
}

/** For the API reference only: the form is read as a stream. */
export class ImportFormDto extends ImportOptionsDto {
  @ApiProperty({ type: 'string', format: 'binary', description: 'CSV or XLSX.' })
  file!: unknown;
}

export class ImportStartedDto {
  id!: string;
}

export class ImportErrorDto {
  /** As a spreadsheet numbers it. Null for the file as a whole. */
  row!: number | null;
  /** The field, or the option, that is at fault. */
  field!: string | null;
  message!: string;
}

export class ImportColumnDto {
  header!: string;
  /** What the column is read as. Null if it is left out, or unknown. */
  field!: string | null;
  /** False if it must be named in `columns`. */
  is_known!: boolean;
  /** The start of its first values. */
  sample!: string[];
}

/** What an import has found and done so far. */
export class ImportReportDto {
  @ApiProperty({ enum: IMPORT_STATES })
  state!: ImportState;
  /** The rows below the header that have a value. Null until they are counted. */
  total!: number | null;
  /** How many of them have been checked or, from `writing` on, written. */
  processed!: number;
  /** After a dry run, this and the next two count what an import would do. */
  created!: number;
  updated!: number;
  unchanged!: number;
  /** The first 100. */
  errors!: ImportErrorDto[];
  /** The sheet that was read, of a workbook. */
  sheet!: string | null;
  columns!: ImportColumnDto[];
}

export class ImportDto extends ImportReportDto {
  id!: string;
  schema_name!: string;
  filename!: string;
  dry_run!: boolean;
  created_at!: string;
}
