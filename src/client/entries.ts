import { ApiError, type ErrorBody } from './api-error.js';
import type { RequestOptions } from './client.js';
import type { AnyTypes, Changes, Entry, Increments, Input, NameIn } from './entry-types.js';
import type { OnceInit, RetryOptions } from './once-fetch.js';
import type { Query, Search, Selection } from './query.js';

/** The options of one read. */
export type ReadOptions = RetryOptions & Pick<RequestOptions, 'signal' | 'headers' | 'onResponse'>;

/** The options of one write. */
export interface WriteOptions<T extends AnyTypes = AnyTypes>
  extends ReadOptions, Pick<OnceInit, 'intent' | 'key'> {
  readonly locale?: T['locales'];
}

/** The options of a write to an entry that exists. */
export interface UpdateOptions<T extends AnyTypes = AnyTypes> extends WriteOptions<T> {
  /** The write is refused with 412 unless the entry has this version. */
  readonly version?: number;
}

type Send = <Result>(path: string, options: RequestOptions) => Promise<Result>;

const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i;
const IN_BATCH = /operations\.0\.(data\.)?|operations\.0:? /g;

/** The entries of one content type. `P` is what a read populates, and `F` the fields that it asks for. */
export class Entries<T extends AnyTypes, Name extends NameIn<T>> {
  private readonly path: string;

  /** @internal */
  constructor(
    private readonly send: Send,
    private readonly type: Name,
  ) {
    this.path = `/api/v1/content/${encodeURIComponent(type)}`;
  }

  /** One page: 25 entries, unless `limit` says otherwise. */
  list<P extends string = never, F extends string = never>(
    query?: Query<T, Name, P, F>,
    options?: ReadOptions,
  ): Promise<Entry<T, Name, P, F>[]> {
    return this.send(this.path, { ...options, query });
  }

  /** As {@link list}, with the number of all entries that match. */
  async page<P extends string = never, F extends string = never>(
    query?: Query<T, Name, P, F>,
    options?: ReadOptions,
  ): Promise<{ data: Entry<T, Name, P, F>[]; total: number }> {
    let total = NaN;
    const data = await this.send<Entry<T, Name, P, F>[]>(this.path, {
      ...options,
      query: { ...query, count: true },
      onResponse(response) {
        total = Number(response.headers.get('X-Total-Count') ?? NaN);
        options?.onResponse?.(response);
      },
    });
    return { data, total };
  }

  /** Every entry that matches, read by cursor in pages of `limit`. */
  async *all<P extends string = never, F extends string = never>(
    query?: Omit<Query<T, Name, P, F>, 'offset'>,
    options?: ReadOptions,
  ): AsyncGenerator<Entry<T, Name, P, F>, void> {
    let cursor: string | null | undefined;
    while (cursor !== null) {
      const page = await this.send<{ data: Entry<T, Name, P, F>[]; next_cursor: string | null }>(
        `${this.path}/cursor`,
        { ...options, query: { limit: 100, ...query, cursor } },
      );
      yield* page.data;
      cursor = page.next_cursor;
    }
  }

  async count(query?: Search<T, Name>, options?: ReadOptions): Promise<number> {
    return (await this.send<{ total: number }>(`${this.path}/count`, { ...options, query })).total;
  }

  /** Rejects with a 404 if there is none. The id `single` gives the entry of a single type. */
  async get<P extends string = never, F extends string = never>(
    id: string,
    query?: Selection<T, Name, P, F>,
    options?: ReadOptions,
  ): Promise<Entry<T, Name, P, F>> {
    return this.send(id === 'single' ? `${this.path}/single` : this.pathOf(id), {
      ...options,
      query,
    });
  }

  create(data: Input<T, Name>, options?: WriteOptions<T>): Promise<Entry<T, Name>> {
    return this.write('POST', this.path, { data }, options);
  }

  /** Up to 1,000 entries, all or none. */
  createMany(
    items: readonly Input<T, Name>[],
    options?: Omit<WriteOptions, 'locale'>,
  ): Promise<Entry<T, Name>[]> {
    return this.write('POST', `${this.path}/bulk`, { items }, options);
  }

  /** Changes the fields that `data` names. */
  update(id: string, data: Changes<T, Name>, options?: UpdateOptions<T>): Promise<Entry<T, Name>> {
    return this.operate('update', id, data, options);
  }

  /** Adds to the stored numbers. */
  increment(
    id: string,
    data: Increments<T, Name>,
    options?: UpdateOptions<T>,
  ): Promise<Entry<T, Name>> {
    return this.operate('increment', id, data, options);
  }

  /** With a `locale`, removes only that translation. */
  async delete(id: string, options?: UpdateOptions<T>): Promise<void> {
    await this.operate('delete', id, undefined, options);
  }

  /** Keeps changes out of sight until they are published. */
  async saveDraft(
    id: string,
    data: Changes<T, Name>,
    options?: UpdateOptions<T>,
  ): Promise<Entry<T, Name>> {
    return this.write('PUT', `${this.pathOf(id)}/draft`, { data }, options);
  }

  /** Publishes the entry and its draft: now, or `at` that time. */
  async publish(
    id: string,
    { at, ...options }: UpdateOptions<T> & { at?: Date | string } = {},
  ): Promise<void> {
    await this.write('PUT', `${this.pathOf(id)}/publish`, { publish_at: at }, options);
  }

  async unpublish(id: string, options?: UpdateOptions<T>): Promise<void> {
    await this.write('PUT', `${this.pathOf(id)}/unpublish`, undefined, options);
  }

  /** An id from a page's address could else name another route, as `count` or `..` does. */
  private pathOf(id: string): string {
    if (!UUID.test(id))
      throw new ApiError(404, { error: 'entry not found: its id must be a UUID' });
    return `${this.path}/${id}`;
  }

  private write<Result>(
    method: string,
    path: string,
    body: unknown,
    given: UpdateOptions = {},
  ): Promise<Result> {
    const { locale, version, ...options } = given;
    const headers = {
      ...options.headers,
      ...(version !== undefined && { 'If-Match': `"${version}"` }),
    };
    return this.send(path, { ...options, method, headers, body, query: { locale } });
  }

  /** As a batch of one, since by default a key counts on no `PUT` or `DELETE`, and a retry would run again. */
  private async operate(
    op: string,
    id: string,
    data: unknown,
    given: UpdateOptions = {},
  ): Promise<Entry<T, Name>> {
    const { locale, version, ...options } = given;
    const operations = [{ op, type: this.type, id, data, locale, if_version: version }];
    try {
      return (
        await this.write<{ results: [Entry<T, Name>] }>(
          'POST',
          '/api/v1/batch',
          { operations },
          options,
        )
      ).results[0];
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      const body = JSON.parse(JSON.stringify(error.body).replace(IN_BATCH, '')) as ErrorBody;
      throw new ApiError(error.status, body, error.headers);
    }
  }
}
