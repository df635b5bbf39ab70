import type { ContentType } from '../../content-types/content-type.model.js';
import type {
  InverseField,
  RelationField,
  ValueField,
} from '../../content-types/content-type.model.js';
import type { LocaleView } from '../../content-types/locales/localized-types.js';
import type { Json } from '../../fields/field-handler.js';
import type { Visibility } from '../entry-access.js';
import type { State, Status } from '../entry.model.js';

/** What every entry has. A type's own field of the same name wins. */
export const BUILT_INS = ['id', 'created_at', 'updated_at', 'published_at'] as const;

export type BuiltIn = (typeof BUILT_INS)[number];

/** What is compared or sorted by. */
export type Subject = ValueField | BuiltIn;

/** One end of a range, in sort keys. */
export interface Bound {
  is: '<' | '<=' | '>' | '>=';
  key: string;
}

/** The visible entries that meet all the conditions, of one type if it is given. */
export interface Scope extends Visibility {
  type?: ContentType;
  conditions: Condition[];
}

export interface Criteria extends Scope {
  type: ContentType;
}

/** A field that is read from `entry_links`. The other side of a relation comes with that relation. */
export type LinkField = RelationField | (InverseField & { viaField: RelationField });

export interface TextMatch {
  matchCase: boolean;
  atStart: boolean;
}

/** What `q` asks for. */
export interface Search {
  kind: 'search';
  /** Folded. The last is a prefix, as is any that `takesEndings`. */
  words: string[];
  /** Where each of the words must stand. */
  among: 'title' | 'repeated' | 'public' | 'all';
  view?: LocaleView;
}

export type Condition =
  | { kind: 'equals'; subject: Subject; values: Json[] }
  | { kind: 'range'; subject: Subject; bounds: Bound[] }
  | ({ kind: 'contains'; field: ValueField; text: string } & TextMatch)
  | { kind: 'present'; subject: Subject }
  | { kind: 'state'; states: readonly State[] }
  /** Only entries `among` those that the caller edits count as having one. */
  | { kind: 'pending'; what: 'draft' | 'schedule'; among: Visibility; locale?: string }
  | { kind: 'translated'; locale: string; status?: Status }
  /** It points to one of `ids`, or to anything. With `among`, only targets in that scope count. */
  | { kind: 'links'; field: RelationField; ids?: string[]; among?: Scope }
  /** It is linked to an entry that meets the criteria. */
  | { kind: 'related'; field: LinkField; target: Criteria }
  | Search
  | { kind: 'any'; conditions: Condition[] }
  | { kind: 'all'; conditions: Condition[] }
  | { kind: 'not'; condition: Condition };

export interface SortTerm {
  subject: Subject;
  descending: boolean;
}

export type Order =
  /** Entries with no value come last, and ties go by rising id. */
  | { by: 'fields'; terms: SortTerm[] }
  /** By the first of `ranks` that an entry meets, and then newest first. */
  | { by: 'rank'; ranks: Condition[] };

/** Ids sort by age. */
export const NEWEST_FIRST: Order = { by: 'fields', terms: [{ subject: 'id', descending: true }] };

/** Where an entry stands in an order: its sort keys, or its rank as one, and its id. */
export interface Position {
  keys: (string | null)[];
  id: string;
}

export const nameOf = (subject: Subject): string =>
  typeof subject === 'string' ? subject : subject.name;

/** The terms that come before the id in an order. None can matter after it. */
export function keyTermsOf(terms: SortTerm[]): SortTerm[] {
  const idAt = terms.findIndex(({ subject }) => subject === 'id');
  return idAt === -1 ? terms : terms.slice(0, idAt);
}

export const keyCountOf = (order: Order): number =>
  order.by === 'rank' ? 1 : keyTermsOf(order.terms).length;
