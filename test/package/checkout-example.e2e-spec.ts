import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import { ok } from '../support/api-client.js';
import { freePort } from '../support/network.js';
import { PostgresServer, queryPostgres } from '../support/postgres-server.js';
import { RedisServer } from '../support/redis-server.js';
import { eventually, type Gate } from '../support/waiting.js';
import { GatedShops, STOCK, type GatedShop } from './support/gated-shops.js';
import { codeWith, curlAnswers, readPage } from './support/pages.js';
import { kill, Project, ROOT, run, untilListening } from './support/project.js';

const README = 'examples/checkout/README.md';

let project: Project;
let postgres: PostgresServer;

beforeAll(async () => {
  project = new Project();
  postgres = await PostgresServer.start();
  project.copy('examples/checkout', '.');
  // The example names the tarball by its place in the repository.
  const manifest = readPage('examples/checkout/package.json');
  project.write('package.json', manifest.replace('file:../../', `file:${ROOT}`));
  await run(project.folder, 'sh', ['-ec', codeWith('npm install', README)]);
});
afterAll(async () => {
  await project.remove();
  await postgres.stop();
});

describe('examples/checkout, as its README says', () => {
  async function start(command: string, env: Record<string, string>) {
    const port = await freePort();
    const server = project.startProgram('sh', ['-ec', command], { PORT: String(port), ...env });
    await untilListening(server, port);
    return { server, port };
  }

  async function startAll(standInsEnv = {}) {
    const databaseUrl = await postgres.createDatabase();
    const { port } = await start(codeWith('npm run stand-ins', README), standInsEnv);
    const command = codeWith('npm start', README).replace(/postgres:\S+/, databaseUrl);
    const env = { STAND_INS_URL: `http://127.0.0.1:${port}`, IDEMPOTENCY_LOCK_TTL: '2s' };
    const show = codeWith('/charges', README).replaceAll('localhost:3100', 'localhost:3000');
    return {
      startShop: () => start(command, env),
      orders: () => queryPostgres(databaseUrl, 'select id from orders'),
      async records() {
        const [charges, refunds, mails] = await curlAnswers(show, port);
        return { charges: charges!.body, refunds: refunds!.body, mails: mails!.body };
      },
    };
  }

  const checkOutTwice = (port: number) => curlAnswers(codeWith('for attempt', README), port);

  it('makes one order, one charge and one mail of two requests', async () => {
    const { startShop, orders, records } = await startAll();
    const [first, second] = await checkOutTwice((await startShop()).port);
    expect(first).toMatchObject({ status: 201, replayed: 'false', body: { cents: 1900 } });
    expect(second).toEqual({ ...first, replayed: 'true' });

    const { id: orderId, chargeId, invoice } = first!.body;
    expect(await orders()).toEqual([{ id: orderId }]);
    await eventually(async () =>
      expect(await records()).toMatchObject({
        charges: { done: [{ id: chargeId, orderId }], calls: [{ orderId }] },
        mails: { done: [{ to: 'you@example.com', orderId, invoice }] },
      }),
    );
  });

  it('undoes a declined card and a stolen one, and refuses what is sold out', async () => {
    const { startShop, orders, records } = await startAll();
    const { port } = await startShop();
    const statuses = [];
    for (const [n, card] of ['declined', 'stolen', 'good', 'good'].entries()) {
      const commands = codeWith('for attempt', README)
        .replace('"book","card":"good"', `"lamp","card":"${card}"`)
        .replace('Key: ', `Key: ${n}`);
      const [first, second] = await curlAnswers(commands, port);
      expect(second).toEqual({ ...first, replayed: 'true' });
      statuses.push(first!.status);
    }
    expect(statuses).toEqual([402, 422, 201, 409]);
    expect(await orders()).toHaveLength(3);
    const { charges, refunds } = await records();
    expect(refunds.done).toMatchObject([{ chargeIds: [charges.done[1].id] }]);
  });

  it('lists a checkout that was killed during its charge, and finishes it with no retry', async () => {
    const { startShop, orders, records } = await startAll({ CHARGE_MS: '4000' });
    const doomed = await startShop();
    const unanswered = expect(checkOutTwice(doomed.port)).rejects.toThrow();
    await eventually(() => expect(records().then((r) => r.charges.calls)).resolves.toHaveLength(1));
    await kill(doomed.server);
    await unanswered;

    const { port } = await startShop();
    const list = codeWith('/ops/workflows', README);
    expect((await curlAnswers(list, port))[0]!.body.data).toMatchObject([{ name: 'checkout' }]);
    expect((await curlAnswers(list.replace('change-me', 'wrong'), port))[0]!.status).toBe(401);
    await eventually(async () => expect((await records()).mails.done).toHaveLength(1));
    const { calls, done } = (await records()).charges;
    expect(calls).toEqual([calls[0], calls[0]]);
    expect(await orders()).toEqual([{ id: done[0].orderId }]);
  });

  it('has the steps that the guide shows', () => {
    const source = readPage('examples/checkout/src/checkout.ts');
    const shown = codeWith("@Workflow('checkout')", 'docs/module/workflows.md').split('\n');
    const steps = shown.filter((line) => /this\.once\.|undo:/.test(line));
    expect(steps).toHaveLength(5);
    for (const line of steps) expect(source).toContain(line);
  });
});

const NOTHING = { orders: [], stock: STOCK, charges: 0, standing: 0, refunds: 0, mails: 0 };
const RESERVED = { ...NOTHING, orders: ['reserved'], stock: STOCK - 1 };
const PAID = { ...RESERVED, orders: ['paid'], charges: 1, standing: 1, mails: 1 };
const REFUNDED = { ...NOTHING, orders: ['released'], charges: 1, refunds: 1 };
const DECLINED = { ...REFUNDED, refunds: 0 };

/** A card, where its checkout is killed, and how it must end. */
const KILLS: [card: string, point: string, ending: object][] = [
  ['good', 'before reserve', NOTHING],
  ['good', 'before the commit of reserve', NOTHING],
  ['good', 'after reserve', PAID],
  ['good', 'before charge', PAID],
  ['good', 'after charge', PAID],
  ['good', 'before confirm', PAID],
  ['good', 'before the commit of confirm', PAID],
  ['good', 'after confirm', PAID],
  // A resumed attempt can't know what an earlier call did, so it asks for a refund, which finds nothing.
  ['declined', 'after charge', REFUNDED],
  ['declined', 'before release', REFUNDED],
  ['declined', 'after release', REFUNDED],
  ['stolen', 'after charge', REFUNDED],
  ['stolen', 'before refund', REFUNDED],
  ['stolen', 'after refund', REFUNDED],
  ['stolen', 'before release', REFUNDED],
  ['stolen', 'before the commit of release', REFUNDED],
  ['stolen', 'after release', REFUNDED],
];

const nameOf = (...words: string[]) => words.join(' ').replaceAll(' ', '-');

describe('examples/checkout, stopped at gates', () => {
  let redis: RedisServer;
  let shops: GatedShops;
  /** A replica that is never killed. */
  let survivor: GatedShop;

  const open = async () => GatedShops.open(project, await postgres.createDatabase(), redis.url);
  const untilAllEnded = (own = shops) =>
    eventually(async () => expect(await own.leftOver()).toEqual([]));

  beforeAll(async () => {
    project.copy('test/package/fixtures/checkout', 'dist');
    redis = await RedisServer.start();
    shops = await open();
    survivor = await shops.start();
  });
  afterAll(async () => {
    await shops.close();
    await redis.stop();
  });

  it('asks for no refund of a card that was declined at the first attempt', async () => {
    const { answer, open } = await shops.park(survivor, 'declined', 'after charge', 'declined');
    open();
    expect([(await answer)?.status, await shops.effectsOf('declined')]).toEqual([402, DECLINED]);
  });

  describe('after kill -9, with no retry', () => {
    // One process holds a checkout at every point, so one kill does for all.
    beforeAll(async () => {
      const doomed = await shops.start();
      for (const [card, point] of KILLS) await shops.park(doomed, nameOf(card, point), point, card);
      await kill(doomed.child);
      await untilAllEnded();
    });

    it.each(KILLS)('another replica ends a %s card, killed %s', async (card, point, ending) => {
      const name = nameOf(card, point);
      expect(await shops.effectsOf(name)).toEqual(ending);

      const status = { good: 201, declined: 402, stolen: 422 }[card];
      await eventually(async () =>
        expect((await survivor.checkOut(name, card)).status).toBe(status),
      );
      await untilAllEnded();
      expect(await shops.effectsOf(name)).toEqual(ending === NOTHING ? PAID : ending);
    });
  });

  describe("with a client's retry that races the resumer", () => {
    const resumers: Record<string, Gate> = {};

    beforeAll(async () => {
      const doomed = await shops.start();
      for (const name of ['refused', 'overtaken']) {
        await shops.park(doomed, name, 'after charge');
        resumers[name] = shops.gate(name, 'before confirm');
      }
      await kill(doomed.child);
      await Promise.all(Object.values(resumers).map(({ reached }) => reached));
    });

    it("gives the retry 409, and then the resumer's result", async () => {
      const { status, headers } = await survivor.checkOut('refused');
      expect([status, headers['idempotency-error']]).toEqual([409, 'in_progress']);
      resumers.refused!.open();
      await eventually(() => ok(survivor.checkOut('refused')));
      await eventually(async () => expect(await shops.effectsOf('refused')).toEqual(PAID));
      expect(shops.timesAt('refused', 'before confirm')).toBe(1);
    });

    it('commits only one of them when Redis has lost the key', async () => {
      await eventually(async () => {
        await redis.flushall();
        await ok(survivor.checkOut('overtaken'));
      });
      const late = shops.gate('overtaken', 'before the commit of confirm');
      resumers.overtaken!.open();
      await late.reached;
      late.open();
      await shops.untilUnlocked('overtaken');
      await untilAllEnded();
      expect(await shops.effectsOf('overtaken')).toEqual(PAID);
      expect(shops.timesAt('overtaken', 'after confirm')).toBe(1);
    });
  });

  describe('with a cancel', () => {
    it.each(['before charge', 'after charge', 'before confirm', 'before the commit of confirm'])(
      'that comes %s, commits nothing more and is undone',
      async (point) => {
        const name = nameOf('cancelled', point);
        const { answer, open } = await shops.park(survivor, name, point);
        expect(await survivor.listed(name)).toMatchObject({ state: 'running' });
        expect(await survivor.act('cancel', name)).toBe(202);
        open();
        expect([409, 422]).toContain((await answer)?.status);
        await untilAllEnded();
        expect(await shops.effectsOf(name)).toEqual(REFUNDED);
        await eventually(async () =>
          expect((await survivor.checkOut(name)).body.message).toBe('This work was cancelled'),
        );
      },
    );

    it('refunds by the order when the process died before it knew of the charge', async () => {
      const doomed = await shops.start();
      await shops.park(doomed, 'unknown', 'after charge');
      expect(await survivor.act('cancel', 'unknown')).toBe(202);
      await kill(doomed.child);
      await untilAllEnded();
      expect(await shops.effectsOf('unknown')).toEqual(REFUNDED);
      expect(shops.timesAt('unknown', 'before charge')).toBe(1);
    });
  });

  it('does nothing new after a deploy that renames a step, and goes on once that is reverted', async () => {
    cpSync(join(project.folder, 'dist'), join(project.folder, 'renamed'), { recursive: true });
    const built = readFileSync(join(project.folder, 'dist/checkout.js'), 'utf8');
    project.write('renamed/checkout.js', built.replace("'reserve'", "'hold'"));
    const own = await open();
    try {
      const before = await own.start();
      await own.park(before, 'renamed', 'before charge');
      await kill(before.child);

      const deployed = await own.start('renamed');
      await eventually(async () =>
        expect(await deployed.listed('renamed')).toMatchObject({
          state: 'failed',
          error: expect.stringMatching(/"hold".*"reserve"/),
        }),
      );
      await eventually(async () => expect((await deployed.checkOut('renamed')).status).toBe(500));
      expect(await own.effectsOf('renamed')).toEqual(RESERVED);
      expect(own.timesAt('renamed', 'before reserve')).toBe(1);
      await kill(deployed.child);

      expect(await (await own.start()).act('resume', 'renamed')).toBe(202);
      await untilAllEnded(own);
      expect(await own.effectsOf('renamed')).toEqual(PAID);
    } finally {
      await own.close();
    }
  });
});
