import { describe, expect, it } from '@jest/globals';
import { ENGINES, inThisRun, useCms } from '../support/cms-suite.js';

const METRICS_TOKEN = 'a-token-for-prometheus';
const HOUR_MS = 3_600_000;

describe.each(inThisRun(ENGINES))("the outbox's metrics on %s", (engine) => {
  const suite = useCms(engine, { env: { METRICS_TOKEN } });

  async function gauges() {
    const { text } = await suite.cms.anonymous.withToken(METRICS_TOKEN).get('/metrics');
    const lines = text.matchAll(/^onceward_outbox_(\w+) (\S+)$/gm);
    return Object.fromEntries([...lines].map(([, name, value]) => [name, Number(value)]));
  }

  function inHours(hours: number) {
    const time = new Date(Date.now() + hours * HOUR_MS);
    return engine === 'sqlite' ? time.getTime() : `'${time.toISOString()}'`;
  }

  it('start at zero, and show the backlog, its age and the dead', async () => {
    expect(await gauges()).toEqual({
      pending_messages: 0,
      oldest_pending_seconds: 0,
      dead_messages: 0,
    });
    const id = () => `'${crypto.randomUUID()}'`;
    const rows = [-2, -1, 1].map((hours) => `(${id()}, 't', '', ${inHours(hours)})`);
    await suite.database.query(`insert into outbox (id, topic, body, not_before) values ${rows}`);
    await suite.database.query(
      `insert into outbox_dead (id, topic, body, attempts, error, died_at)
       values (${id()}, 't', '', 1, '', ${inHours(0)})`,
    );
    expect(await gauges()).toEqual({
      pending_messages: 2,
      oldest_pending_seconds: expect.closeTo(7200, -3),
      dead_messages: 1,
    });
  });

  it('are NaN, and the scrape is answered, while the table cannot be read', async () => {
    await suite.database.query('alter table outbox_dead rename to elsewhere');
    expect(Object.values(await gauges())).toEqual([NaN, NaN, NaN]);
  });
});
