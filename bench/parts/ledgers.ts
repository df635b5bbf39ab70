import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { MongoServer } from '../../test/support/mongo-server.js';
import { MySqlServer } from '../../test/support/mysql-server.js';
import { PostgresServer } from '../../test/support/postgres-server.js';
import { closedLoop } from '../load/closed-loop.js';
import type { Connection } from '../load/connection.js';
import { expectAnswer, requestText } from '../load/http.js';
import type { Options } from '../options.js';
import { print, printTable, spread } from '../report/output.js';
import { ratios } from '../report/statistics.js';
import { judge, type Target } from '../report/targets.js';
import { forkServer, type ForkedServer } from '../rig/fork-server.js';
import { startRedis } from '../rig/redis.js';
import { interleave, planOf, warmUp, type Plan } from '../rig/rounds.js';
import { Scope } from '../rig/scope.js';
import { TOKEN, type LedgerName } from '../server/protocol.js';

interface Server {
  /** Gives the URL of an empty database. */
  createDatabase(): string | Promise<string>;
  stop(): unknown;
}

interface Database {
  readonly title: string;
  /** A file in `bench/server/ledgers`, without its ending. */
  readonly driver: string;
  /** The target for its reads through the ledger ÷ the plain driver's, if not the usual one. */
  readonly leastReads?: number;
  /** With commits as durable as in production. */
  start(): Promise<Server>;
}

const DATABASES: Record<LedgerName, Database> = {
  postgres: {
    title: 'PostgreSQL',
    driver: 'pg',
    leastReads: 0.97,
    start: () => PostgresServer.start({ durable: true }),
  },
  mysql: {
    title: 'MySQL',
    driver: 'mysql2',
    start: () => MySqlServer.start('mysql', { durable: true }),
  },
  mariadb: {
    title: 'MariaDB',
    driver: 'mysql2',
    start: () => MySqlServer.start('mariadb', { durable: true }),
  },
  mongodb: { title: 'MongoDB', driver: 'mongoose', start: () => MongoServer.start() },
};

const LANES = ['Keyed inserts', 'Unkeyed inserts', 'Reads, ledger', 'Reads, plain driver'];
const CONNECTIONS = 16;
const USUAL_PLAN = { rounds: 40, seconds: 0.25 };

export async function ledgers(options: Options): Promise<Target[]> {
  const rows: string[][] = [];
  const targets: Target[] = [];
  for (const name of options.ledgers) {
    const { title, leastReads = 0.93 } = DATABASES[name];
    const rates = await measure(DATABASES[name], options);
    const [keyed = [], unkeyed = [], reads = [], plainReads = []] = rates;
    rows.push([title, ...rates.map((lane) => spread(lane))]);
    targets.push(
      judge(`${title}: keyed ÷ unkeyed inserts a second`, ratios(keyed, unkeyed), {
        is: '≥',
        limit: 0.35,
      }),
      judge(`${title}: unkeyed reads a second, ledger ÷ plain driver`, ratios(reads, plainReads), {
        is: '≥',
        limit: leastReads,
      }),
    );
  }
  print(
    `A second, on a pool of 10, with durable commits and keys in Redis. Inserts come over HTTP on ` +
      `${CONNECTIONS} connections. The plain driver runs beside an \`AsyncLocalStorage\`.`,
  );
  printTable(['Database', ...LANES], rows);
  return targets;
}

/** Gives the rates of each of the lanes, by round. */
function measure(database: Database, options: Options): Promise<number[][]> {
  return Scope.run(async (scope) => {
    const server = scope.own(await database.start());
    const { rounds, seconds } = planOf(options, USUAL_PLAN);
    const plan = { rounds: Math.ceil(rounds / options.processes), seconds };
    const rates = LANES.map((): number[] => []);
    // Two processes that run the same code can differ by a tenth for as long as they live.
    for (let set = 0; set < options.processes; set++) {
      const lanes = await inFreshProcesses(database, server, plan, options.warmUpSeconds / 2);
      lanes.forEach((lane, index) => rates[index]?.push(...lane));
    }
    return rates;
  });
}

function inFreshProcesses(
  { title, driver }: Database,
  server: Server,
  plan: Plan,
  warmUpSeconds: number,
): Promise<number[][]> {
  return Scope.run(async (scope) => {
    const start = async (...redisUrl: string[]): Promise<ForkedServer> => {
      const args = [driver, await server.createDatabase(), ...redisUrl];
      return forkServer(scope, 'bench/dist/ledgers/main.js', args);
    };
    const [withLedger, plain] = [await start((await startRedis(scope)).url), await start()];
    let inserted = 0;
    const inserts = (isKeyed: boolean) => async (seconds: number) => {
      const burst = await closedLoop(withLedger.pool, { connections: CONNECTIONS, seconds }, (to) =>
        insert(to, isKeyed),
      );
      inserted += burst.count;
      return burst.perSecond;
    };
    const reads = (target: ForkedServer) => (seconds: number) =>
      ask(target, 'POST', '/reads', { seconds });
    const lanes = [inserts(true), inserts(false), reads(withLedger), reads(plain)];
    await warmUp(title, warmUpSeconds, lanes, (lane, seconds) => lane(seconds));
    const rates = await interleave(title, plan.rounds, lanes, (lane) => lane(plan.seconds));
    assert.equal(await ask(withLedger, 'GET', '/orders'), inserted, 'Orders are lost or doubled');
    return rates;
  });
}

async function insert(connection: Connection, isKeyed: boolean): Promise<void> {
  const reference = randomUUID();
  const body = JSON.stringify({ reference });
  const parts = { authorization: TOKEN, key: isKeyed ? reference : undefined, body };
  const answer = await connection.send(requestText('POST', '/orders', parts));
  expectAnswer(answer, 201, answer.body === body);
}

async function ask(to: ForkedServer, method: string, path: string, body?: object): Promise<number> {
  const text = requestText(method, path, { authorization: TOKEN, body: JSON.stringify(body) });
  const answer = await to.pool.use((connection) => connection.send(text));
  expectAnswer(answer, body ? 201 : 200);
  return Number(answer.body);
}
