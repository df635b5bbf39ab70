import { afterEach, beforeEach, jest } from '@jest/globals';
import { AnswerCodec } from '../../src/idempotency/core/answer-codec.js';
import { Engine } from '../../src/idempotency/core/engine.js';
import { fingerprintOf } from '../../src/idempotency/core/fingerprint.js';
import { Keyring } from '../../src/idempotency/core/keyring.js';
import { LockManager } from '../../src/idempotency/core/lock-manager.js';
import { WorkContexts } from '../../src/idempotency/core/work-context.js';
import type { Wait } from '../../src/idempotency/core/waiting-room.js';
import type { IdempotencyEvent, ReceiptLedger } from '../../src/idempotency/index.js';
import { MemoryStore } from '../../src/idempotency/stores/memory/memory-store.js';

export const LOCK_TTL = 30_000;
export const MAX_AGE = 600_000;
export const DATA_TTL = 3_600_000;
export const ID = { tenantId: 'tenant', userId: 'user', key: 'K' };

export const pass = (ms: number) => jest.advanceTimersByTimeAsync(ms);

export function useFakeClock() {
  beforeEach(() => void jest.useFakeTimers());
  afterEach(() => void jest.useRealTimers());
}

/** Work that goes on until it is told its status. */
export function heldWork() {
  let end!: (status: number) => void;
  const ended = new Promise<number>((resolve) => (end = resolve));
  return { work: () => ended, end };
}

interface Call {
  path?: string;
  body?: string;
  key?: string;
  wait?: Wait;
}

/** One process's engine. Several can share a store and a ledger, and each can lose the store. */
export class Replica {
  runs = 0;
  readonly events: IdempotencyEvent[] = [];
  readonly warnings: string[] = [];
  /** The store's methods that reject for this replica. */
  readonly failing = new Set<string>();
  readonly locks: LockManager;
  private readonly keyring = new Keyring([]);
  private readonly engine: Engine;

  constructor(
    readonly store = new MemoryStore(),
    ledger?: ReceiptLedger,
    readonly name = 'first',
  ) {
    const { keyring, failing } = this;
    const reached = new Proxy(store, {
      get: (target, method: string) =>
        failing.has(method)
          ? () => Promise.reject(new Error('away'))
          : Reflect.get(target, method).bind(target),
    });
    const reporter = {
      observed: true,
      keysInFlight: 0,
      trace() {},
      log() {},
      error: (message: string) => void this.warnings.push(message),
      emit: (event: IdempotencyEvent) => void this.events.push(event),
      warn: (message: string) => void this.warnings.push(message),
    };
    const codec = new AnswerCodec(keyring, false);
    const locks = (this.locks = new LockManager(reached, MAX_AGE, reporter));
    const contexts = new WorkContexts();
    contexts.tracking = true;
    this.engine = new Engine({ store: reached, ledger, locks, keyring, codec, contexts, reporter });
  }

  /** Takes the key through the engine, and says in a few words what came of it. */
  async send(work: () => number | Promise<number> = () => 201, call: Call = {}) {
    const { path = '/orders', body = 'book', key = ID.key, wait } = call;
    const parameters = { query: '', body: { kind: 'json' as const, content: body } };
    const fingerprint = fingerprintOf(parameters, this.keyring.digester);
    const request = { method: 'POST', path, fingerprint };
    const times = { lockTtlMs: LOCK_TTL, dataTtlMs: DATA_TTL };
    const result = await this.engine.execute(
      { id: { ...ID, key }, request, parameters, secret: false, wait, ...times },
      async () => {
        this.runs++;
        const status = await work();
        const answer = { status, content: { headers: [], body: Buffer.from(this.name) } };
        if (status >= 500) return { kind: 'failed', status };
        return { kind: 'answered', answer, keepsWrites: status < 400 };
      },
    );
    if (result.kind === 'ran') return `ran ${result.status}`;
    if (result.kind === 'aborted') return result.error.message;
    if (result.kind === 'refused') return result.refusal.code;
    return `replayed ${result.status} of ${result.content.body}`;
  }
}
