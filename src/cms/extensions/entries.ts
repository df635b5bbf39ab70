import type { CallerId } from '../entries/hooks/hook.decorators.js';

type Fields = Record<string, unknown>;

/** An entry, as the Content API gives it. */
export interface Entry<Data extends object = Fields> {
  id: string;
  schema_name: string;
  data: Data;
  version: number;
  created_at: string;
  updated_at: string;
}

/** The Content API's parameters for one entry. */
export interface ReadQuery {
  populate?: string | string[];
  fields?: string | string[];
  locale?: string;
  /** With `false`, only entries that are translated into `locale`. */
  fallback?: boolean;
}

/** The Content API's parameters for a list. */
export interface ListQuery extends ReadQuery {
  /** Nested as in a URL: `{ price: { lt: 10 } }` is `filters[price][lt]=10`. */
  filters?: Fields;
  sort?: string | string[];
  q?: string;
  /** 25 by default, and 200 at most. */
  limit?: number;
  cursor?: string;
}

export interface WriteOptions {
  /** The entry's `version` as it was read. If there is a newer one, the write throws a 412. */
  version?: number;
  /** Writes, or deletes, this translation. */
  locale?: string;
}

/**
 * A tenant's entries. Each method does what its route does, with validation, hooks, revisions and
 * webhooks, and throws that route's `HttpException`. A write joins the transaction around it.
 */
export interface EntryClient {
  get<Data extends object = Fields>(
    type: string,
    id: string,
    query?: ReadQuery,
  ): Promise<Entry<Data>>;
  list<Data extends object = Fields>(
    type: string,
    query?: ListQuery,
  ): Promise<{ data: Entry<Data>[]; next_cursor: string | null }>;
  count(type: string, query?: ListQuery): Promise<number>;
  create<Data extends object = Fields>(
    type: string,
    data: Partial<Data>,
    options?: Pick<WriteOptions, 'locale'>,
  ): Promise<Entry<Data>>;
  /** Changes the fields that `data` names. */
  update<Data extends object = Fields>(
    type: string,
    id: string,
    data: Partial<Data>,
    options?: WriteOptions,
  ): Promise<Entry<Data>>;
  /** Adds to number fields, and loses no concurrent change. The sums must meet the fields' rules. */
  increment<Data extends object = Fields>(
    type: string,
    id: string,
    amounts: Record<string, number>,
  ): Promise<Entry<Data>>;
  delete(type: string, id: string, options?: WriteOptions): Promise<void>;
  /** Commits all that `work` writes, through any client, or none of it. */
  transaction<T>(work: () => Promise<T>): Promise<T>;
}

/** Inject it to read and write entries from an extension. */
export abstract class Entries {
  /** With the rights that this user or API key has at the time of each call. */
  abstract as(caller: CallerId): EntryClient;

  /** With every right in one tenant: a caller's, or the one with this slug or id. */
  abstract asSystem(tenant: Pick<CallerId, 'tenantId'> | string): EntryClient;
}
