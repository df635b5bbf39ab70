export const FORMS = [
  'bare',
  'noop',
  'peer',
  'powertools',
  'baseline',
  'redis',
  'memory',
  'fastify-bare',
  'fastify',
] as const;

export type Form = (typeof FORMS)[number];

export const PEERS: readonly Form[] = ['peer', 'powertools'];

export const TENANT = 'default';
export const USER_ID = '6f1c2a9e-4b7d-4e03-9a58-d2c7b1e0f346';
export const TOKEN = 'Bearer a-token-for-the-benchmark';
export const ORDER_ID_DIGITS = 12;

/** In bytes. */
export interface Memory {
  readonly rss: number;
  readonly heapAndBuffers: number;
}

/** What a server under test can be asked. */
export interface Questions {
  /** Its CPU time so far (user and system, all threads), and how often its handlers have run. */
  usage(): { cpuMicros: number; runs: number };
  /** Its memory after a full collection. */
  memory(): Memory;
  /** With `collect`, each sample follows a full collection, so garbage doesn't count. */
  watchMemory(collect: boolean): null;
  peakMemory(): Memory;
  watchStrain(): null;
  /** The event loop's longest block since `watchStrain`, and the most memory that was ever resident. */
  strain(): { longestBlockMs: number; peakBytes: number };
  startProfile(): Promise<null>;
  stopProfile(file: string): Promise<null>;
}

const CHUNK_BYTES = 65_536;

/** The large answer. Each chunk is a new buffer, as from a file, and differs from its neighbours. */
export function* exportChunks(bytes: number): Generator<Buffer> {
  for (let sent = 0; sent < bytes; sent += CHUNK_BYTES) {
    yield Buffer.alloc(Math.min(CHUNK_BYTES, bytes - sent), (sent / CHUNK_BYTES) % 251);
  }
}

export const LEDGERS = ['postgres', 'mysql', 'mariadb', 'mongodb'] as const;

export type LedgerName = (typeof LEDGERS)[number];

/** A table of orders, through one driver. */
export interface Orders {
  /** A `ReceiptLedger`, if one was asked for. */
  readonly ledger?: object;
  insert(reference: string): Promise<unknown>;
  /** Reads the order by a unique index, and gives its reference. */
  read(reference: string): Promise<string | undefined>;
  count(): Promise<number>;
}

/** Connects with a pool of 10, and makes the table if it is missing. `dist` is the module's folder. */
export type OpenOrders = (url: string, withLedger: boolean, dist: URL) => Promise<Orders>;
