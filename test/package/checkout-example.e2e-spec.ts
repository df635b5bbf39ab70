import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import { freePort } from '../support/network.js';
import { PostgresServer, queryPostgres } from '../support/postgres-server.js';
import { eventually } from '../support/waiting.js';
import { codeWith, curlAnswers, readPage } from './support/pages.js';
import { kill, Project, ROOT, run, untilListening } from './support/project.js';

const README = 'examples/checkout/README.md';

describe('examples/checkout, as its README says', () => {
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
        const [charges, mails] = await curlAnswers(show, port);
        return { charges: charges!.body, mails: mails!.body };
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

  it('goes on with the same order and key after a kill during the charge', async () => {
    const { startShop, orders, records } = await startAll({ CHARGE_MS: '4000' });
    const doomed = await startShop();
    const unanswered = expect(checkOutTwice(doomed.port)).rejects.toThrow();
    await eventually(() => expect(records().then((r) => r.charges.calls)).resolves.toHaveLength(1));
    await kill(doomed.server);
    await unanswered;

    const { port } = await startShop();
    const { body } = await eventually(async () => {
      const [answer] = await checkOutTwice(port);
      expect(answer!.status).toBe(201);
      return answer!;
    });
    await eventually(async () => expect((await records()).mails.done).toHaveLength(1));
    const { calls, done } = (await records()).charges;
    expect(calls).toEqual([calls[0], calls[0]]);
    expect(done).toMatchObject([{ id: body.chargeId, orderId: body.id }]);
    expect(await orders()).toEqual([{ id: body.id }]);
  });
});
