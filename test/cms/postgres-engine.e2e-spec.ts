import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import { plain } from '../../src/cms/platform/database/engines/engine.js';
import { PostgresEngine } from '../../src/cms/platform/database/engines/postgres.engine.js';
import { PostgresServer } from '../support/postgres-server.js';

describe('the PostgreSQL engine, with a pool of one', () => {
  let server: PostgresServer;
  let engine: PostgresEngine;
  const valueOf = async (expression: string, parameters: unknown[] = []) => {
    const { rows } = await engine.read({ sql: `select ${expression} as value`, parameters });
    return (rows[0] as any).value;
  };

  beforeAll(async () => {
    server = await PostgresServer.start();
    engine = new PostgresEngine(await server.createDatabase(), 1);
  }, 300_000);
  afterAll(async () => {
    await engine.close();
    await server.stop();
  });

  it('fails a commit that the server turns into a rollback', async () => {
    const session = await engine.begin();
    await expect(session.query(plain('select 1 / 0'))).rejects.toThrow('division by zero');
    await expect(session.commit()).rejects.toThrow('rolled back');
    expect(await valueOf('1')).toBe(1);
  });

  it('bounds how long a connection waits for locks, and holds them while idle', async () => {
    expect(await valueOf(`current_setting('lock_timeout')`)).toBe('4s');
    expect(await valueOf(`current_setting('idle_in_transaction_session_timeout')`)).toBe('10s');
  });

  it('prepares a statement once, and keeps a bounded number of them', async () => {
    const prepared = () => valueOf('(select count(*) from pg_prepared_statements)');
    for (const n of [1, 2, 3]) await valueOf('$1::int', [n]);
    expect(await prepared()).toBe(1);

    for (let n = 0; n < 510; n++) await valueOf(`$1::int + ${n}`, [1]);
    expect(await prepared()).toBeLessThanOrEqual(500);
  });
});
