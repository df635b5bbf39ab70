import { HttpStatus, Inject, Injectable } from '@nestjs/common';
import { AnswerCodec } from '../core/answer-codec.js';
import { hasControlCharacter } from '../core/key.js';
import { idOf, keyNameOf, ownerOf } from '../core/owner.js';
import { IdempotencyStore, type KeyCounts } from '../ports/idempotency-store.js';
import type { KeySelector } from '../ports/model.js';
import { IDEMPOTENCY_OPTIONS, type IdempotencyOptions } from '../settings/idempotency.options.js';
import type { HostRequest } from '../transports/callers.js';
import { isOwnRecord, isUnfinished } from '../workflows/work-record.js';
import { IdempotencyException } from '../transports/idempotency.exception.js';
import {
  mergeRecords,
  rowOf,
  showAnswer,
  type KeyRow,
  type Page,
  type ShownAnswer,
  type ShownKey,
  type Stats,
} from './key-views.js';
import { adminError, type AdminCall } from './admin.guard.js';
import type { StoredStepDto } from './answers.dto.js';

const UNFINISHED =
  'this key has unfinished work, and a retry would do its first steps again. ' +
  'Resume it, or cancel it: POST ops/workflows/{id}/cancel';

/** Lists, shows and deletes the keys of an admin's own tenant. */
@Injectable()
export class AdminService {
  constructor(
    private readonly store: IdempotencyStore,
    private readonly codec: AnswerCodec,
    @Inject(IDEMPOTENCY_OPTIONS) private readonly options: IdempotencyOptions<HostRequest>,
  ) {}

  async list(call: AdminCall): Promise<Page<KeyRow>> {
    const { key, userId, limit, offset } = call.query;
    if (key !== undefined) {
      const records = await this.find(call, key);
      const shown = records.slice(offset, offset + limit).map((record) => this.show(call, record));
      return { data: await Promise.all(shown), total_count: records.length, limit, offset };
    }
    const { tenantId } = call.caller;
    const page = await reach(call, this.store.list({ tenantId, userId, limit, offset }));
    return { data: page.keys.map(rowOf), total_count: page.total, limit, offset };
  }

  async stats(call: AdminCall): Promise<Stats> {
    const { completed, inFlight } = await reach(call, this.count(call));
    const { backend, shared, reason, degraded } = this.store.info;
    return {
      total: completed + inFlight,
      completed,
      in_flight: inFlight,
      backend: { backend, shared, reason, degraded },
    };
  }

  async get(call: AdminCall, key: string): Promise<KeyRow & ShownAnswer> {
    const records = await this.find(call, key);
    const record =
      records.find((each) => ownerOf(each).userId === call.caller.userId) ?? records[0];
    if (!record) throw adminError(HttpStatus.NOT_FOUND, 'idempotency key not found');
    return this.show(call, record);
  }

  async delete(call: AdminCall, key: string): Promise<void> {
    if (!canBeKey(call, key)) return;
    const { caller, exchange, query } = call;
    const { receipts } = this.options;
    const event = { caller, request: exchange.request, key, userId: query.userId };
    const audit = async (): Promise<void> =>
      this.options.audit?.({ action: 'idempotency.delete', ...event });
    const records = await this.find(call, key);
    if (records.some(({ steps }) => steps.some(isUnfinished)))
      throw adminError(HttpStatus.CONFLICT, UNFINISHED);
    const selectors = selectorsOf(call, key, records);
    const deleteFromStore = (): Promise<unknown> =>
      reach(call, Promise.all(selectors.map((selector) => this.store.delete(selector))));

    if (!receipts) {
      await deleteFromStore();
      return audit();
    }
    // Receipts are deleted first, or one could refill the store. So check that the store answers.
    await reach(call, this.store.peek(idOf(caller, key)));
    await receipts.transaction(async () => {
      for (const selector of selectors) await receipts.delete(selector);
      await audit();
    });
    await deleteFromStore();
  }

  private async count({ caller, ownKeysOnly }: AdminCall): Promise<KeyCounts> {
    if (!ownKeysOnly) return this.store.count(caller.tenantId);
    const { keys } = await this.store.list({ ...caller, limit: 2 ** 31 - 1, offset: 0 });
    const inFlight = keys.filter(({ status }) => status === undefined).length;
    return { completed: keys.length - inFlight, inFlight };
  }

  private async find(call: AdminCall, key: string): Promise<ShownKey[]> {
    if (!canBeKey(call, key)) return [];
    const selector = { tenantId: call.caller.tenantId, key };
    const stored = await reach(call, this.store.find(selector));
    const records = mergeRecords(stored, (await this.options.receipts?.find(selector)) ?? []);
    const { userId } = call.query;
    return records.filter((record) => userId === undefined || ownerOf(record).userId === userId);
  }

  private async show({ exchange }: AdminCall, record: ShownKey): Promise<KeyRow & ShownAnswer> {
    const owner = { tenantId: record.tenantId, userId: ownerOf(record).userId };
    const mayRead = this.options.mayReadAnswer
      ? await this.options.mayReadAnswer(exchange.request, owner)
      : true;
    const steps = record.steps
      .filter((step) => !isOwnRecord(keyNameOf(step).step ?? ''))
      .map((step): StoredStepDto => {
        const { body, withheld } = showAnswer(this.codec.decode(step, step), mayRead);
        const name = keyNameOf(step).step ?? '';
        return { name, created_at: step.createdAt.toISOString(), body, withheld };
      });
    const decoded = record.answer && this.codec.decode(record, record.answer);
    return Object.assign(
      rowOf(record),
      showAnswer(decoded, mayRead),
      steps.length > 0 && { steps },
    );
  }
}

/** A user's operations and steps are stored under names of their own. */
function selectorsOf(
  { caller, query }: AdminCall,
  key: string,
  records: ShownKey[],
): KeySelector[] {
  const { tenantId } = caller;
  const { userId } = query;
  if (userId === undefined) return [{ tenantId, key }];
  const ids = [
    idOf({ tenantId, userId }, key),
    ...records.flatMap((record) => [record, ...record.steps]),
  ];
  return Array.from(new Set(ids.map((id) => id.userId)), (name) => ({
    tenantId,
    key,
    userId: name,
  }));
}

/** False for text that no key can be, which a database might not even take as a parameter. */
function canBeKey({ query }: AdminCall, key: string): boolean {
  return !hasControlCharacter(key) && !query.userId?.includes('\0');
}

function reach<T>({ exchange }: AdminCall, storeCall: Promise<T>): Promise<T> {
  return storeCall.catch(() => {
    exchange.markRefused('store_unavailable');
    throw new IdempotencyException({ code: 'store_unavailable' });
  });
}
