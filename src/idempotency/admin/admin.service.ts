import { HttpStatus, Inject, Injectable } from '@nestjs/common';
import type { Request, Response } from 'express';
import { AnswerCodec } from '../core/answer-codec.js';
import { hasControlCharacter } from '../core/key.js';
import type { Caller, KeySelector } from '../ports/model.js';
import { prepareRefusal } from '../transports/http/idempotency.exception.js';
import { IDEMPOTENCY_OPTIONS } from '../nest/idempotency.module-definition.js';
import type { IdempotencyOptions } from '../settings/idempotency.options.js';
import type { Receipt } from '../ports/receipt-ledger.js';
import { IdempotencyStore, type KeyRecord } from '../ports/idempotency-store.js';
import {
  adminError,
  rowOf,
  type AdminQuery,
  type KeyRow,
  type Page,
  type ShownAnswer,
  type Stats,
} from './admin.dto.js';
import { showAnswer } from './shown-answer.js';

/** An admin's request, once the guard has let it in. */
export interface AdminCall {
  readonly caller: Caller;
  readonly query: AdminQuery;
  readonly request: Request;
  readonly response: Response;
}

/** What an admin may see and do: all keys of their own tenant. */
@Injectable()
export class AdminService {
  constructor(
    private readonly store: IdempotencyStore,
    private readonly codec: AnswerCodec,
    @Inject(IDEMPOTENCY_OPTIONS) private readonly options: IdempotencyOptions,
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
    const { completed, inFlight } = await reach(call, this.store.count(call.caller.tenantId));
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
    const record = records.find(({ userId }) => userId === call.caller.userId) ?? records[0];
    if (!record) throw adminError(HttpStatus.NOT_FOUND, 'idempotency key not found');
    return this.show(call, record);
  }

  async delete(call: AdminCall, key: string): Promise<void> {
    const selector = selectorOf(call, key);
    if (!selector) return;
    const { caller, request } = call;
    const { receipts } = this.options;
    const audit = async (): Promise<void> =>
      this.options.audit?.({
        action: 'idempotency.delete',
        caller,
        request,
        key,
        userId: selector.userId,
      });

    if (!receipts) {
      await reach(call, this.store.delete(selector));
      return audit();
    }
    // Receipts go first, or one could refill the store; so make sure that the store can follow.
    await reach(call, this.store.ping());
    await receipts.transaction(async () => {
      await receipts.delete(selector);
      await audit();
    });
    await reach(call, this.store.delete(selector));
  }

  /** Newest first; a receipt stands in for a key that the store has lost. */
  private async find(call: AdminCall, key: string): Promise<KeyRecord[]> {
    const selector = selectorOf(call, key);
    if (!selector) return [];
    const stored = await reach(call, this.store.find(selector));
    const holders = new Set(stored.map(({ userId }) => userId));
    const receipts = (await this.options.receipts?.find(selector)) ?? [];
    const lost = receipts.filter(({ userId }) => !holders.has(userId)).map(recordOf);
    return [...stored, ...lost].sort((a, b) => b.createdAt - a.createdAt);
  }

  private async show({ request }: AdminCall, record: KeyRecord): Promise<KeyRow & ShownAnswer> {
    const owner = { tenantId: record.tenantId, userId: record.userId };
    const mayRead = this.options.mayReadAnswer
      ? await this.options.mayReadAnswer(request, owner)
      : true;
    const decoded = record.answer && this.codec.decode(record, record.answer);
    return { ...rowOf(record), ...showAnswer(decoded, mayRead) };
  }
}

/** Undefined for text that no key can be, which a database might not even take as a parameter. */
function selectorOf({ caller, query }: AdminCall, key: string): KeySelector | undefined {
  if (hasControlCharacter(key) || query.userId?.includes('\0')) return undefined;
  return { tenantId: caller.tenantId, key, userId: query.userId };
}

function recordOf(receipt: Receipt): KeyRecord {
  const { createdAt, expiresAt, status, payload } = receipt;
  return {
    ...receipt,
    answer: { status, payload },
    replayCount: 0,
    createdAt: createdAt.getTime(),
    expiresAt: expiresAt.getTime(),
  };
}

function reach<T>({ response }: AdminCall, storeCall: Promise<T>): Promise<T> {
  return storeCall.catch(() => {
    throw prepareRefusal(response, { code: 'store_unavailable' });
  });
}
