import type { AnyTypes, Field, Fields, FieldsOf, NameIn, Relation } from './entry-types.js';
import type { ScalarOf, TargetOf } from './entry-types.js';

type Ordered = 'text' | 'number' | 'date' | 'datetime';
type Keys<Fs extends Fields, Type> = {
  [K in keyof Fs & string]: Fs[K]['type'] extends Type ? K : never;
}[keyof Fs & string];

/** What every entry has beside its fields. */
interface OwnFields {
  id: { type: 'media' };
  created_at: { type: 'datetime' };
  updated_at: { type: 'datetime' };
  published_at: { type: 'datetime' };
}

type Queried<Fs extends Fields> = Fs & Omit<OwnFields, keyof Fs>;
type Operand<F extends Field> = ScalarOf<F> | (F['type'] extends 'datetime' ? Date : never);

type Operators<F extends Field> = {
  eq?: Operand<F>;
  ne?: Operand<F>;
  in?: readonly Operand<F>[];
  nin?: readonly Operand<F>[];
  null?: boolean;
} & (F['type'] extends Ordered
  ? Partial<Record<'lt' | 'lte' | 'gt' | 'gte', Operand<F>>>
  : unknown) &
  (F['type'] extends 'text' ? { contains?: string; starts_with?: string } : unknown);

type Condition<F extends Field> =
  | null
  | (F['type'] extends 'json' | 'component' | 'blocks'
      ? { null?: boolean }
      : Operand<F> | Operators<F>);

/** Each field one relation away, with its path. */
type Related<T extends AnyTypes, Fs extends Fields> = {
  [K in Keys<Fs, Relation>]: Queried<TargetOf<T, Fs[K]>> extends infer Target
    ? { [J in keyof Target & string]: [`${K}.${J}`, Target[J]] }[keyof Target & string]
    : never;
}[Keys<Fs, Relation>];

type Conditions<Fs> = { [K in keyof Fs]?: Condition<Fs[K] & Field> };

/** Conditions that must all hold. A plain value means `eq`, and null that there is no value. */
export type Filters<T extends AnyTypes, Name extends NameIn<T>> = string extends keyof FieldsOf<
  T,
  Name
>
  ? Record<string, unknown>
  : Conditions<Queried<FieldsOf<T, Name>>> & {
      [Pair in Related<T, FieldsOf<T, Name>> as Pair[0]]?: Condition<Pair[1] & Field>;
    } & {
      or?: readonly Filters<T, Name>[];
      and?: readonly Filters<T, Name>[];
      _deleted?: boolean;
      _has_draft?: boolean;
      _scheduled?: boolean;
    };

type Sortable<Fs extends Fields> = string extends keyof Fs
  ? string
  : Exclude<Keys<Queried<Fs>, Ordered | 'boolean'> | 'id', ListKeys<Fs>>;
type ListKeys<Fs> = { [K in keyof Fs]: Fs[K] extends { list: true } ? K : never }[keyof Fs];
type Order<Fs extends Fields> = `${'' | '-'}${Sortable<Fs>}`;

type Populatable<Fs extends Fields> = Keys<Fs, Relation | 'media' | 'component' | 'blocks'>;

/** The paths that would do in place of `P`. It follows only `P`, since all paths would be too many. */
type Paths<T extends AnyTypes, Fs extends Fields, P, IsPopulate> = Fs extends unknown
  ? string extends keyof Fs
    ? string
    : | '*'
      | (IsPopulate extends true ? Populatable<Fs> : keyof Fs & string)
      | (P extends `${infer Head}.${infer Rest}`
          ? Head extends Populatable<Fs>
            ? `${Head}.${Paths<T, TargetOf<T, Fs[Head]>, Rest, IsPopulate>}`
            : Head extends '*'
              ? P
              : never
          : never)
  : never;

type Checked<P, Valid> = P extends Valid ? P : Valid;

interface View<T extends AnyTypes> {
  locale?: T['locales'];
  /** With `false`, no value is taken from another locale. */
  fallback?: boolean;
  /** A preview's token. */
  preview?: string;
}

export interface Selection<T extends AnyTypes, Name extends NameIn<T>, P, F> extends View<T> {
  /** Relations and files to read along, as paths such as `author.avatar`. `*` is all at its level. */
  populate?: readonly Checked<P, Paths<T, FieldsOf<T, Name>, P, true>>[];
  /** Only these, beside what is populated. */
  fields?: readonly Checked<F, Paths<T, FieldsOf<T, Name>, F, false>>[];
}

export interface Search<T extends AnyTypes, Name extends NameIn<T>> extends View<T> {
  filters?: Filters<T, Name>;
  /** Words to search for. */
  q?: string;
}

/** Which entries to read, and what of each. */
export interface Query<T extends AnyTypes, Name extends NameIn<T>, P = never, F = never>
  extends Selection<T, Name, P, F>, Search<T, Name> {
  /** A field, with `-` before it for the falling order; or up to three. */
  sort?: Order<FieldsOf<T, Name>> | readonly Order<FieldsOf<T, Name>>[];
  limit?: number;
  offset?: number;
}

/** A query string with its `?`, or nothing. */
export function toSearch(query: object = {}): string {
  const search = new URLSearchParams();
  const add = (name: string, value: unknown, isFilter: boolean): void => {
    const parts =
      typeof value === 'object' && value && !(value instanceof Date)
        ? Object.entries(value)
        : undefined;
    // Left out, such a filter would match every entry.
    if (isFilter && (value === undefined || (parts?.length === 0 && name !== 'filters'))) {
      throw new TypeError(
        `${name} is ${parts ? 'empty' : 'undefined'}: give it a value, or leave it out`,
      );
    }
    if (parts) {
      for (const [member, part] of parts) {
        const isRepeated =
          Array.isArray(value) && (typeof part !== 'object' || part instanceof Date);
        add(isRepeated ? name : `${name}[${member}]`, part, isFilter || name === 'filters');
      }
    } else if (value === null && isFilter) search.append(`${name}[null]`, 'true');
    else if (value instanceof Date) search.append(name, value.toISOString());
    else if (value !== undefined && value !== null) search.append(name, value as string);
  };
  for (const [name, value] of Object.entries(query)) add(name, value, false);
  return search.size > 0 ? `?${search.toString()}` : '';
}
