import { once } from 'node:events';
import type { Redis } from 'ioredis';
import { causeOf } from '../../core/events.js';
import { sleep, withTimeout } from '../../core/timeout.js';
import { OwnLink, type RedisLink } from './link.js';
import { probe } from './probe.js';
import { redact, type RedisTarget } from './redis-url.js';

/** How a first connection went. `absent` means that nothing listens at the address. */
export type Connection =
  | { readonly kind: 'connected'; readonly link: RedisLink; readonly warnings: string[] }
  | { readonly kind: 'absent' | 'silent' | 'refused'; readonly cause: string };

export interface ConnectOptions {
  readonly keyspace: string;
  readonly timeoutMs: number;
  /** Called now and then, for as long as Redis says that it will serve later. */
  readonly onWait: (cause: string) => void;
}

export const BOOT_TIMEOUT_MS = 5000;
const BUSY_RETRY_MS = 250;
const WAIT_NOTICE_MS = 10_000;
const ABSENT =
  /\bE(CONNREFUSED|NOENT|NOTFOUND|AI_AGAIN|ADDRNOTAVAIL|AFNOSUPPORT|(NET|HOST)UNREACH)\b/;
const SILENT = /ETIMEDOUT|timed out|^timeout$|Connection is closed/;
/** What ioredis says when it has given up on every node; the cause came in an earlier event. */
const SUMMARY = /Failed to refresh slots|None of startup nodes|All sentinels|Connection is closed/;

/** Redis is reading its data, or running a long script. */
export const BUSY = /^(LOADING|BUSY) /;
export const FULL = /\bOOM\b/;

/** Connects and checks that Redis will do the store's work. A failure leaves nothing open. */
export async function connect(target: RedisTarget, options: ConnectOptions): Promise<Connection> {
  for (let noticeAt = 0; ;) {
    const connection = await tryToConnect(target, options);
    if (connection.kind !== 'refused' || !BUSY.test(connection.cause)) return connection;
    if (performance.now() >= noticeAt) {
      noticeAt = performance.now() + WAIT_NOTICE_MS;
      options.onWait(connection.cause);
    }
    await sleep(BUSY_RETRY_MS);
  }
}

async function tryToConnect(target: RedisTarget, options: ConnectOptions): Promise<Connection> {
  const link = new OwnLink(target, options.timeoutMs);
  const { client } = link;
  const nodeErrors: string[] = [];
  const noteError = (error: unknown): void => void nodeErrors.push(causeOf(error));
  client.on('node error', noteError).on('sentinelError', noteError);
  const attempt = new AbortController();

  try {
    client.connect().catch(() => undefined); // The cause comes in an `error` event.
    const inspection = inspectWhenReady(link, options.keyspace, attempt.signal);
    return { kind: 'connected', link, warnings: await withTimeout(inspection, BOOT_TIMEOUT_MS) };
  } catch (error) {
    attempt.abort();
    client.disconnect();
    if (causeOf(error).startsWith('no answer within')) {
      return { kind: 'silent', cause: `no answer within ${BOOT_TIMEOUT_MS / 1000} s` };
    }
    return explain(causeOf(error), nodeErrors, target);
  } finally {
    client.off('node error', noteError).off('sentinelError', noteError);
  }
}

async function inspectWhenReady(
  link: RedisLink,
  keyspace: string,
  signal: AbortSignal,
): Promise<string[]> {
  for (;;) {
    try {
      if (link.client.status !== 'ready') await once(link.client, 'ready', { signal });
      return await inspect(link, keyspace);
    } catch (error) {
      // The store's timeout may be shorter than a busy start allows.
      if (signal.aborted || causeOf(error) !== 'Command timed out') throw error;
    }
  }
}

/** Throws if Redis can't serve as the store. Gives what an operator should know of one that can. */
export async function inspect(link: RedisLink, keyspace: string): Promise<string[]> {
  const reports = await Promise.all(link.masters.map(readInfo));
  if (!link.client.isCluster && reports.some((report) => report.includes('cluster_enabled:1'))) {
    throw new Error('it is a Cluster node, which needs a redis+cluster:// URL or a Cluster client');
  }
  // A Cluster is ready before all its nodes are. Those take INFO as they sign in, but no script.
  const signingIn = link.masters.filter(({ status }) => status === 'connect');
  await Promise.all(signingIn.map((master) => once(master, 'ready')));
  const warnings = [];
  try {
    // A script is sent once with its source and then by its digest, which an ACL tells apart.
    await probe(link, keyspace);
    await probe(link, keyspace);
  } catch (error) {
    // A full Redis still has the keys of the other instances, and gets room as they expire.
    if (!FULL.test(causeOf(error))) throw error;
    warnings.push(`Redis is full, so new keys get 503 until it has room: ${causeOf(error)}`);
  }
  const policy = reports
    .map((report) => /^maxmemory_policy:(\S+)/m.exec(report)?.[1])
    .find((name) => name !== undefined && name !== 'noeviction');
  if (policy) {
    warnings.push(
      `Redis has maxmemory-policy ${policy}, so it may evict idempotency keys and let a request ` +
        'run again. Set it to noeviction.',
    );
  }
  return warnings;
}

/** The store can do without INFO, which may be forbidden or renamed. */
async function readInfo(master: Redis): Promise<string> {
  try {
    return await master.info();
  } catch (error) {
    if (/^(NOPERM|ERR unknown command)/.test(causeOf(error))) return '';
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
