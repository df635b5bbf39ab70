/** What an entry is searched and sorted by. The database keeps its full-text index of `terms`. */
export interface IndexRow {
  entry_id: string;
  scope: string;
  /** A JSON object: the sort key of each field that has a value. */
  sort_keys: string;
  /** Each with a space before it. */
  terms: string;
}

/** An entry's place by one `indexed` field. It has one even if it has no value. */
export interface OrderRow {
  entry_id: string;
  field_key: string;
  ascending: string;
  descending: string;
}

/** Entries that are still to be indexed: those of a type, past an id. */
interface BacklogRow {
  type_id: string;
  after_id: string;
}

declare module '../../platform/database/tables.js' {
  interface Tables {
    entry_index: IndexRow;
    entry_order: OrderRow;
    entry_index_backlog: BacklogRow;
  }
}
