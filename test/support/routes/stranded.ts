import { randomUUID } from 'node:crypto';
import { stepId } from '../../../src/idempotency/core/owner.js';
import { NEVER, workIdOf } from '../../../src/idempotency/workflows/work-record.js';
import type { TestDatabase } from '../test-database.js';

// The CMS has no workflow, and its messages don't die by themselves, so tests write such rows.

const timeIn = ({ url }: TestDatabase) => (url.startsWith('postgres') ? 'now()' : Date.now());

/** Leaves a failed workflow with one finished step, and gives its id. No replica resumes it. */
export async function failedWork(database: TestDatabase, tenantId: string, key: string) {
  const id = { tenantId, userId: 'ada', key };
  const body = JSON.stringify({ v: 1, payload: { v: 1, userId: 'ada', key, name: 'checkout' } });
  await database.query(`insert into receipts (tenant_id, idempotency_key, user_id, method, path,
      fingerprint, status, payload, created_at, expires_at)
    values ('${tenantId}', '${key}', '${stepId(id, 'reserve').userId}', 'WORKFLOW', 'checkout',
      'f', 200, ${timeIn(database) === 'now()' ? "''" : "x''"}, ${Date.now()}, ${+NEVER})`);
  await database.query(`insert into outbox (id, topic, tenant_id, not_before, attempts, error, body)
    values ('${workIdOf(id)}', 'onceward:workflow:checkout', '${tenantId}', ${timeIn(database)}, 20,
      'the provider is away', '${body}')`);
  return workIdOf(id);
}

/** Leaves a dead message of a topic that has no handler, and gives its id. */
export async function deadMessage(database: TestDatabase, tenantId: string, topic: string) {
  const id = randomUUID();
  await database.query(`insert into outbox_dead (id, topic, tenant_id, attempts, died_at, error, body)
    values ('${id}', '${topic}', '${tenantId}', 20, ${timeIn(database)}, 'no route to host', '{"v":1}')`);
  return id;
}

/** Failed work and dead messages in the first tenant. */
export async function strand(database: TestDatabase, key: string, topics: string[]) {
  const [{ id }] = await database.query("select id from tenants where slug = 'default'");
  await failedWork(database, id, key);
  for (const topic of topics) await deadMessage(database, id, topic);
}
