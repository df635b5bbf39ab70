export type Relation = 'belongs_to' | 'many_to_many' | 'has_one' | 'has_many';

/** A field, as `onceward types` describes it. */
export interface Field {
  type:
    | Relation
    | 'text'
    | 'number'
    | 'boolean'
    | 'date'
    | 'datetime'
    | 'json'
    | 'media'
    | 'component'
    | 'blocks';
  /** The related type, or the components. */
  of?: string;
  /** The union of an `enum`. */
  values?: unknown;
  list?: true;
  required?: true;
  /** The server gives it a value if a create doesn't. */
  filled?: true;
  /** Some callers don't see it. */
  private?: true;
}

export type Fields = Record<string, Field>;

/** The form of what `onceward types` writes. As a client's type, it allows any name. */
export interface AnyTypes {
  locales: string;
  types: Record<string, Fields>;
  components: Record<string, Fields>;
}

/** A file's record. */
export interface MediaFile {
  id: string;
  filename: string;
  content_type: string;
  size: number;
  sha256: string;
  width: number | null;
  height: number | null;
  has_sizes: boolean;
  alt_text: string;
  public: boolean;
  /** A path. `fileUrl` gives the whole address. */
  url: string;
  created_at: string;
}

export type NameIn<T extends AnyTypes> = keyof T['types'] & string;
export type FieldsOf<T extends AnyTypes, Name extends NameIn<T>> = T['types'][Name];

/** The fields that lie behind a relation or in a component. For blocks it is a union. */
export type TargetOf<T extends AnyTypes, F extends Field> = F['type'] extends Relation
  ? T['types'][F['of'] & string]
  : F['type'] extends 'component' | 'blocks'
    ? T['components'][F['of'] & string]
    : never;

/** A relation or a file stands for its id. */
export type ScalarOf<F extends Field> = F extends { values: infer Values }
  ? Values
  : F['type'] extends 'number'
    ? number
    : F['type'] extends 'boolean'
      ? boolean
      : F['type'] extends 'json'
        ? unknown
        : string;

type Flat<Members> = { [K in keyof Members]: Members[K] } & {};
type IsList = { list: true } | { type: 'blocks' | 'many_to_many' | 'has_many' };
type ListOf<F, Item> = F extends IsList ? Item[] : Item;

type Heads<P> = P extends `${infer Head}.${string}` ? Head : P;
type Under<P, K extends string> = P extends `${K | '*'}.${infer Rest}` ? Rest : never;
type IsNamed<P, K> = [Extract<Heads<P>, K | '*'>] extends [never] ? false : true;

/** A component that a path ends in has everything inside it populated. */
type Inside<P, K extends string> =
  Under<P, K> | ([Extract<P, K | '*'>] extends [never] ? never : '*');

type Shown<T extends AnyTypes, F extends Field, K extends string, P, S> = F['type'] extends 'blocks'
  ? {
      [C in F['of'] & string]: Flat<
        { _type: C } & Data<T, T['components'][C], Inside<P, K>, never, true>
      >;
    }[F['of'] & string]
  : F['type'] extends 'component'
    ? Flat<Data<T, TargetOf<T, F>, Inside<P, K>, never, true>>
    : [IsNamed<P, K>, F['type']] extends [true, 'media']
      ? MediaFile | null
      : [IsNamed<P, K>, F['type']] extends [true, Relation]
        ? | Flat<
              { id: string } & Omit<Data<T, TargetOf<T, F>, Under<P, K>, Under<S, K>, false>, 'id'>
            >
          | (F extends IsList ? never : null)
        : ScalarOf<F>;

/** Whether a member is in the data always, perhaps or never. An entry's own relations are there only if populated. */
type Presence<F extends Field, K, P, S, IsNested> = [F['type'], IsNested] extends [Relation, false]
  ? IsNamed<P, K> extends true
    ? 'always'
    : 'never'
  : IsSelected<S, K> | IsNamed<Exclude<P, '*'>, K> extends false
    ? 'never'
    : F extends { required: true; private?: undefined }
      ? 'always'
      : 'perhaps';
type IsSelected<S, K> = [S] extends [never] ? true : IsNamed<S, K>;

type Data<T extends AnyTypes, Fs extends Fields, P, S, IsNested> = {
  [
    K in keyof Fs & string as Presence<Fs[K], K, P, S, IsNested> extends 'always' ? K : never
  ]: ListOf<Fs[K], Shown<T, Fs[K], K, P, S>>;
} & {
  [
    K in keyof Fs & string as Presence<Fs[K], K, P, S, IsNested> extends 'perhaps' ? K : never
  ]?: ListOf<Fs[K], Shown<T, Fs[K], K, P, S>> | null;
} & {
  [
    K in keyof Fs & string as [Fs[K]['type'], IsNested, IsSelected<S, K>] extends [
      'belongs_to',
      false,
      true,
    ]
      ? `${K}_id`
      : never
  ]?: string | null;
};

/** An entry as a read gives it that populates the paths `P`, and asks for the fields `F` or for all. */
export interface Entry<
  T extends AnyTypes = AnyTypes,
  Name extends NameIn<T> = NameIn<T>,
  P = never,
  F = never,
> {
  id: string;
  schema_name: Name;
  data: string extends keyof FieldsOf<T, Name>
    ? Record<string, unknown>
    : Flat<Data<T, FieldsOf<T, Name>, P, F, false>>;
  version: number;
  created_at: string;
  updated_at: string;
  published_at: string | null;
  /** On a type with localized fields: the locale that it is shown in. */
  resolved_locale?: T['locales'];
  /** These two are for editors, on a type with drafts. */
  has_draft?: boolean;
  publish_at?: string | null;
}

type Sent<T extends AnyTypes, F extends Field> = F['type'] extends 'blocks'
  ? { [C in F['of'] & string]: Flat<{ _type: C } & Values<T, T['components'][C]>> }[F['of'] &
      string]
  : F['type'] extends 'component'
    ? Flat<Values<T, TargetOf<T, F>>>
    : ScalarOf<F> | (F['type'] extends 'datetime' ? Date : never);

type Written<T extends AnyTypes, F extends Field> =
  | (F extends IsList ? readonly Sent<T, F>[] : Sent<T, F>)
  | (F extends { required: true } ? never : null);

type Writable<Fs extends Fields> = {
  [K in keyof Fs as Fs[K]['type'] extends 'has_one' | 'has_many' ? never : K]?: Fs[K];
};

type Optional<T extends AnyTypes, Fs extends Fields> = string extends keyof Fs
  ? Record<string, unknown>
  : { [K in keyof Writable<Fs>]?: Written<T, Fs[K & keyof Fs]> };

type Values<T extends AnyTypes, Fs extends Fields> = Optional<T, Fs> & {
  [K in keyof Fs as Fs[K] extends { required: true; filled?: undefined } ? K : never]: Written<
    T,
    Fs[K]
  >;
};

/** The values of a new entry. A draft may lack required ones. */
export type Input<T extends AnyTypes, Name extends NameIn<T>> =
  | Values<T, FieldsOf<T, Name>>
  | ('_status' extends keyof FieldsOf<T, Name> ? Changes<T, Name> & { _status: 'draft' } : never);

export type Changes<T extends AnyTypes, Name extends NameIn<T>> = Optional<T, FieldsOf<T, Name>>;

export type Increments<
  T extends AnyTypes,
  Name extends NameIn<T>,
  Fs extends Fields = FieldsOf<T, Name>,
> = {
  [K in keyof Fs as 'number' extends Fs[K]['type'] ? K : never]?: number;
};

/** One operation of a batch. */
export type Operation<T extends AnyTypes = AnyTypes> = {
  [Name in NameIn<T>]: { type: Name; locale?: T['locales'] } & (
    | { op: 'create'; data: Input<T, Name> }
    | { op: 'update'; id: string; data: Changes<T, Name>; if_version?: number }
    | { op: 'increment'; id: string; data: Increments<T, Name>; if_version?: number }
    | { op: 'delete'; id: string; if_version?: number }
  );
}[NameIn<T>];

export type ResultOf<T extends AnyTypes, One> = One extends { op: 'delete' }
  ? null
  : One extends { type: infer Name extends NameIn<T> }
    ? Entry<T, Name>
    : never;

/** TypeScript doesn't look for unknown members in a value whose type it infers. */
export type OnlyKnownFields<T extends AnyTypes, One> = One extends {
  type: infer Name extends NameIn<T>;
  data: infer Sent;
}
  ? { data: Record<Exclude<keyof Sent, keyof FieldsOf<T, Name>>, never> }
  : unknown;
