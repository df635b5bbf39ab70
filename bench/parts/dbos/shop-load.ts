import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import type { RedisServer } from '../../../test/support/redis-server.js';
import type { TestDatabase } from '../../../test/support/test-database.js';
import { closedLoop, type Limit } from '../../load/closed-loop.js';
import type { Connection } from '../../load/connection.js';
import { expectAnswer, requestText } from '../../load/http.js';
import { forkServer, type ForkedServer } from '../../rig/fork-server.js';
import { watchPostgresCpu } from '../../rig/postgres.js';
import { startRedis } from '../../rig/redis.js';
import type { Scope } from '../../rig/scope.js';
import { takeTurn, type Turn } from '../../rig/turns.js';
import { TOKEN } from '../../server/protocol.js';
import type { Request, Side } from './sides.js';

export const CONNECTIONS = 16;

const CREATE_ORDERS = `create table orders (
  id serial primary key, reference text not null, total integer not null,
  status text not null, charge_id text)`;

/** One side's server under load. It checks each response, and at the end the rows. */
export class ShopLoad {
  private readonly made = { confirmed: 0, reserved: 0 };
  private readonly lastKeyed = new Map<Request, { text: string; body: string }>();

  private constructor(
    readonly side: Side,
    readonly server: ForkedServer,
    private readonly database: TestDatabase,
    private readonly databaseCpu: () => number,
    private readonly redis?: RedisServer,
  ) {}

  /** The server reaches `database` at `url`, which may be a proxy's. */
  static async start(
    scope: Scope,
    side: Side,
    database: TestDatabase,
    url = database.url,
  ): Promise<ShopLoad> {
    await database.query(CREATE_ORDERS);
    const redis = side.usesRedis ? await startRedis(scope) : undefined;
    const args = [side.file, url, ...(redis ? [redis.url] : [])];
    const server = await forkServer(scope, 'bench/dbos/dist/main.js', args);
    return new ShopLoad(side, server, database, await watchPostgresCpu(database), redis);
  }

  async run(request: Request, limit: Partial<Limit>): Promise<Turn> {
    const { probe, pool } = this.server;
    const before = this.databaseCpu();
    const turn = await takeTurn(probe, this.redis, () =>
      closedLoop(pool, { connections: CONNECTIONS, ...limit }, (connection) =>
        this.send(connection, request),
      ),
    );
    return { ...turn, databaseCpuMicros: (this.databaseCpu() - before) / turn.count };
  }

  /**
   * Every request must have left one order, and every checkout its own charge. Keys are repeated
   * first, with Redis emptied, so a side that kept no durable record of them has an order too many.
   */
  async expectRows(): Promise<void> {
    await this.redis?.flushall();
    for (const { text, body } of this.lastKeyed.values()) {
      const answer = await this.server.pool.use((connection) => connection.send(text));
      expectAnswer(answer, 201, answer.body === body);
    }
    const [found] = (await this.database.query(`select
      count(*)::int as orders,
      count(distinct reference)::int as carts,
      count(*) filter (where status = 'confirmed')::int as confirmed,
      count(distinct charge_id)::int as charges from orders`)) as unknown[];
    const { confirmed, reserved } = this.made;
    const orders = confirmed + reserved;
    const wanted = { orders, carts: orders, confirmed, charges: confirmed };
    const fault = `${this.side.name} left ${JSON.stringify(found)}, not ${JSON.stringify(wanted)}`;
    assert.deepEqual(found, wanted, fault);
  }

  private async send(connection: Connection, request: Request): Promise<void> {
    const isCheckout = request === 'checkout';
    const reference = randomUUID();
    const key = request === 'insert' ? undefined : randomUUID();
    const parts = { authorization: TOKEN, key, body: JSON.stringify({ reference, total: 4200 }) };
    const text = requestText('POST', isCheckout ? '/checkouts' : '/orders', parts);
    const answer = await connection.send(text);
    const { body } = answer;
    const status = isCheckout ? 'confirmed' : 'reserved';
    expectAnswer(answer, 201, body.includes(reference) && body.includes(status));
    this.made[status]++;
    if (key) this.lastKeyed.set(request, { text, body });
  }
}
