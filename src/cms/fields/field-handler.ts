import type { SchemaObject } from '@nestjs/swagger';
import type { Checked } from './checked.js';

export type Json = string | number | boolean | null | Json[] | { [member: string]: Json };

export const RULE_NAMES = ['enum', 'min', 'max', 'range', 'email', 'url', 'regex'] as const;
export type RuleName = (typeof RULE_NAMES)[number];

export const EQUALITY_OPERATORS = ['eq', 'ne', 'in', 'nin', 'null'] as const;
export const ORDER_OPERATORS = [...EQUALITY_OPERATORS, 'lt', 'lte', 'gt', 'gte'] as const;
export const OPERATORS = [...ORDER_OPERATORS, 'contains', 'starts_with'] as const;
export type Operator = (typeof OPERATORS)[number];

/** The sort keys between which a period lies. No stored value has either key. */
export interface KeyRange {
  start: string;
  end: string;
}

/**
 * Everything that the server knows about one field type. No method is given null. `sortKey` and
 * `searchText` may be given a value of another type, which an entry in the bin can still hold.
 * For a list, the methods take one item.
 */
export interface FieldHandler {
  /** The JSON Schema of a stored value. */
  readonly schema: SchemaObject;
  /** Checks a value from a request, and returns its stored form. */
  readonly read: (input: unknown) => Checked<Json>;
  /** Takes out of a value that `read` accepted whatever could harm its readers. */
  readonly sanitize?: (value: Json) => Promise<Checked<Json>>;
  /** In an optional field, blank text means no value: a form sends it for an empty input. */
  readonly blankIsNull?: boolean;
  /** Any stored JSON is valid, so stored values are neither parsed nor checked again. */
  readonly isOpaque?: boolean;
  /** The value is an id of these. It can be populated, and takes no default. */
  readonly references?: 'entries' | 'files';
  readonly canIncrement?: boolean;
  /** The validation rules that a field may have. */
  readonly rules: readonly RuleName[];

  readonly operators: readonly Operator[];
  /** Reads a filter's value from a query string. */
  readonly readFilter: (text: string) => Checked<Json>;
  /** Reads a filter's value that stands for many stored ones, as a day does for times. */
  readonly readPeriod?: (text: string) => KeyRange | undefined;
  /** A comma in an `in` filter can only be an attempt at a list, so it is refused. */
  readonly hasNoCommas?: boolean;

  /** Text whose bytes sort as the values do. Without it, the type can't be sorted by. */
  readonly sortKey?: (value: Json) => string;
  /** The text whose words `q` finds. Without it, the type is not searched. */
  readonly searchText?: (value: Json) => string;
}
