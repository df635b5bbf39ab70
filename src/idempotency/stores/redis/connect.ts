import { once } from 'node:events';
import type { Redis } from 'ioredis';
import { causeOf } from '../../core/events.js';
import { createClient, mastersOf } from './client.js';
import { KeyNames } from './key-names.js';
import type { RedisTarget } from './redis-url.js';
import type { RedisClient } from './script.js';
import { redact } from './target.js';

/** How a first connection went. `absent` means that nothing listens at the address. */
export type Connection =
  | { readonly kind: 'connected'; readonly client: RedisClient; readonly evictionPolicy?: string }
  | { readonly kind: 'absent' | 'silent' | 'refused'; readonly cause: string };

export interface ConnectOptions {
  readonly keyspace: string;
  readonly timeoutMs: number;
}

const BOOT_TIMEOUT_MS = 5000;
const ABSENT =
  /\bE(CONNREFUSED|NOENT|NOTFOUND|AI_AGAIN|ADDRNOTAVAIL|AFNOSUPPORT|(NET|HOST)UNREACH)\b/;
const SILENT = /ETIMEDOUT|timed out|^timeout$|Connection is closed/;
/** What ioredis says when it has given up on every node; the cause came in an earlier event. */
const SUMMARY = /Failed to refresh slots|None of startup nodes|All sentinels|Connection is closed/;

/** Connects and checks that Redis will do the store's work. A failure leaves nothing open. */
export async function connect(target: RedisTarget, options: ConnectOptions): Promise<Connection> {
  const client = createClient(target, options.timeoutMs);
  const nodeErrors: string[] = [];
  const noteError = (error: unknown): void => void nodeErrors.push(causeOf(error));
  client.on('node error', noteError).on('sentinelError', noteError);
  const deadline = new AbortController();
  const timer = setTimeout(() => deadline.abort(), BOOT_TIMEOUT_MS);

  try {
    client.connect().catch(() => undefined); // The cause comes in an `error` event.
    const evictionPolicy = await Promise.race([
      inspectWhenReady(client, options.keyspace, deadline.signal),
      once(deadline.signal, 'abort').then(() => Promise.reject(new Error('timed out'))),
    ]);
    return { kind: 'connected', client, evictionPolicy };
  } catch (error) {
    client.disconnect();
    if (deadline.signal.aborted) {
      return { kind: 'silent', cause: `no answer within ${BOOT_TIMEOUT_MS / 1000} s` };
    }
    return explain(causeOf(error), nodeErrors, target);
  } finally {
    clearTimeout(timer);
    client.off('node error', noteError).off('sentinelError', noteError);
  }
}

async function inspectWhenReady(
  client: RedisClient,
  keyspace: string,
  signal: AbortSignal,
): Promise<string | undefined> {
  for (;;) {
    try {
      if (client.status !== 'ready') await once(client, 'ready', { signal });
      return await inspect(client, keyspace);
    } catch (error) {
      // The store's timeout may be shorter than a busy start allows.
      if (signal.aborted || causeOf(error) !== 'Command timed out') throw error;
    }
  }
}

/** Throws if Redis can't serve as the store. Gives its policy if that may evict keys. */
async function inspect(client: RedisClient, keyspace: string): Promise<string | undefined> {
  const reports = await Promise.all(mastersOf(client).map(readInfo));
  if (!client.isCluster && reports.some((report) => report.includes('cluster_enabled:1'))) {
    throw new Error('it is a Cluster node, which needs a redis+cluster:// URL');
  }
  // A write that changes nothing, which a replica or too narrow an ACL refuses.
  const unusedName = `${new KeyNames(keyspace, '').record('')}%`;
  await client.eval("return redis.call('UNLINK', KEYS[1])", 1, unusedName);

  return reports
    .map((report) => /^maxmemory_policy:(\S+)/m.exec(report)?.[1])
    .find((policy) => policy !== undefined && policy !== 'noeviction');
}

async function readInfo(master: Redis): Promise<string> {
  try {
    return await master.info();
  } catch (error) {
    if (causeOf(error).startsWith('NOPERM')) return '';
    throw error;
  }
}

function explain(message: string, nodeErrors: string[], target: RedisTarget): Connection {
  const details = SUMMARY.test(message) ? nodeErrors.filter((text) => !SUMMARY.test(text)) : [];
  // Of several nodes, one that answered says more than those that did not.
  const telling = details.find((text) => !ABSENT.test(text)) ?? details[0] ?? message;
  const cause = redact(telling, target);
  if (ABSENT.test(telling)) return { kind: 'absent', cause };
  return { kind: SILENT.test(telling) ? 'silent' : 'refused', cause };
}
