import { HttpException, Injectable, NotFoundException } from '@nestjs/common';
import { Authenticator } from '../auth/authenticator.js';
import { isRecord } from '../content-types/values/json.js';
import { BatchService } from '../entries/batch/batch.service.js';
import { EntryDeleter } from '../entries/deleting/entry-deleter.js';
import type { EntryAddress } from '../entries/entry.model.js';
import type { CallerId } from '../entries/hooks/hook.decorators.js';
import type { Data } from '../entries/input/entry-input.js';
import type { QueryParameters } from '../entries/input/parameters.js';
import { JsonText } from '../entries/json/json-text.js';
import { EntryReader } from '../entries/reading/entry-reader.js';
import { EntryCreator } from '../entries/writing/entry-creator.js';
import { EntryUpdater } from '../entries/writing/entry-updater.js';
import { systemIn, type CallerContext } from '../platform/context/caller-context.js';
import { Database } from '../platform/database/database.js';
import { IdPipe } from '../platform/validation/id.pipe.js';
import { assertKnown } from '../platform/validation/known-input.js';
import { TenantsRepository } from '../tenants/tenants.repository.js';
import { Entries, type EntryClient, type ListQuery, type WriteOptions } from './entries.js';

const ENTRY_ID = new IdPipe('entry');
const QUERY_NAMES = [
  'filters',
  'sort',
  'q',
  'populate',
  'fields',
  'locale',
  'fallback',
  'limit',
  'cursor',
];

/** Gives extensions the services behind the entry routes, with plain JSON in and out. */
@Injectable()
export class EntriesService extends Entries {
  constructor(
    private readonly database: Database,
    private readonly authenticator: Authenticator,
    private readonly tenants: TenantsRepository,
    private readonly reader: EntryReader,
    private readonly creator: EntryCreator,
    private readonly updater: EntryUpdater,
    private readonly deleter: EntryDeleter,
    private readonly batch: BatchService,
  ) {
    super();
  }

  as(caller: CallerId): EntryClient {
    return this.clientFor(() => this.authenticator.resume(caller));
  }

  asSystem(tenant: Pick<CallerId, 'tenantId'> | string): EntryClient {
    const slugOrId = typeof tenant === 'string' ? tenant : tenant.tenantId;
    return this.clientFor(async () => {
      const found = await this.tenants.findCached(slugOrId);
      if (!found) throw new NotFoundException('tenant not found');
      return systemIn(found.id);
    });
  }

  private clientFor(contextOf: () => Promise<CallerContext>): EntryClient {
    const { reader, creator, updater, deleter } = this;
    const run = async <T>(work: (context: CallerContext) => Promise<unknown>): Promise<T> =>
      JSON.parse(JsonText.of(await work(await contextOf())).toString()) as T;
    return {
      get: (type, id, query) =>
        run((context) => reader.get(context, type, ENTRY_ID.transform(id), parametersOf(query))),
      list: (type, query = {}) =>
        run((context) => reader.page(context, type, pageOf(query), parametersOf(query))),
      count: (type, query) => run((context) => reader.count(context, type, parametersOf(query))),
      create: (type, data, options) =>
        run((context) => creator.createOne(context, type, asSent(data), options?.locale)),
      update: (type, id, data, options) =>
        run((context) => updater.update(context, addressOf(type, id, options), asSent(data))),
      increment: (type, id, amounts) =>
        run((context) => this.increment(context, addressOf(type, id), amounts)),
      delete: async (type, id, options) =>
        deleter.delete(await contextOf(), addressOf(type, id, options)),
      transaction: (work) => this.database.transaction(work),
    };
  }

  private async increment(context: CallerContext, at: EntryAddress, data: Data): Promise<unknown> {
    try {
      return (await this.batch.run(context, [{ op: 'increment', ...at, data }]))[0];
    } catch (error) {
      // The extension sent no batch, so it gets the refusal without the operation's number.
      throw error instanceof HttpException && error.cause instanceof HttpException
        ? error.cause
        : error;
    }
  }
}

function addressOf(type: string, id: string, { version, locale }: WriteOptions = {}): EntryAddress {
  return {
    type,
    id: ENTRY_ID.transform(id),
    locale,
    expected: version === undefined ? undefined : [version],
  };
}

/** As JSON would send it, except that `NaN` stays to be refused and doesn't become null. */
function asSent(data: object): Data {
  return Object.fromEntries(
    Object.entries(data as Data)
      .filter(([, value]) => value !== undefined)
      .map(([name, value]) => [name, value instanceof Date ? value.toISOString() : value]),
  );
}

function pageOf({ limit, cursor }: ListQuery): Pick<ListQuery, 'limit' | 'cursor'> {
  if (limit === undefined || (Number.isInteger(limit) && limit > 0)) return { limit, cursor };
  throw new TypeError('limit must be a whole number, 1 or more');
}

function parametersOf(query: ListQuery = {}): QueryParameters {
  assertKnown(Object.keys(query), QUERY_NAMES);
  const given = Object.entries(query).filter(([, value]) => value !== undefined);
  return Object.fromEntries(given.flatMap(([name, value]) => flatten(name, value)));
}

function flatten(name: string, value: unknown): [string, string | string[]][] {
  // Leaving such a filter out would match every entry.
  if (value === undefined || value === null) throw new TypeError(`${name} has no value`);
  if (value instanceof Date) return [[name, value.toISOString()]];
  if (name.startsWith('filters[') && typeof value === 'object' && Object.keys(value).length === 0) {
    throw new TypeError(`${name} is empty`);
  }
  if (Array.isArray(value) && !value.some(isRecord)) return [[name, value.map(String)]];
  if (typeof value === 'string') return [[name, value]];
  if (typeof value !== 'object') return [[name, JSON.stringify(value)]];
  return Object.entries(value).flatMap(([key, each]) => flatten(`${name}[${key}]`, each));
}
