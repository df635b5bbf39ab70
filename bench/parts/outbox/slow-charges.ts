import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { StandIns } from '../../../examples/checkout/src/stand-ins/stand-ins.js';
import { listen } from '../../../test/chaos/checkout/checkout-scenario.js';
import { buildShop, Shop } from '../../../test/chaos/checkout/shop.js';
import type { PostgresServer } from '../../../test/support/postgres-server.js';
import { RedisServer } from '../../../test/support/redis-server.js';
import { eventually } from '../../../test/support/waiting.js';
import type { Options } from '../../options.js';
import { number, print, printTable, progress } from '../../report/output.js';
import { judge, type Target } from '../../report/targets.js';
import type { Scope } from '../../rig/scope.js';

const CHARGE_MS = 3000;

/** Checkouts that arrive together at one process of `examples/checkout`, whose pool holds 10. */
export async function slowCharges(
  scope: Scope,
  postgres: PostgresServer,
  { quick }: Options,
): Promise<Target[]> {
  const count = quick ? 30 : 200;
  const { folder } = scope.own(buildShop());
  const redis = scope.own(await RedisServer.start());
  const rows = [];
  const targets = [];
  for (const store of ['redis', 'database']) {
    progress(`checkout: slow charges, with the ${store} store`);
    const standIns = new StandIns();
    scope.own({ stop: () => standIns.server.close() });
    const charging = { now: 0, most: 0 };
    standIns.charges.beforeAnswer = async () => {
      charging.most = Math.max(charging.most, ++charging.now);
      await sleep(CHARGE_MS);
      charging.now--;
    };
    const shop = scope.own(
      await Shop.at(folder, {
        DATABASE_URL: await postgres.createDatabase(),
        STAND_INS_URL: await listen(standIns),
        IDEMPOTENCY_STORE: store,
        ...(store === 'redis' && { REDIS_URL: redis.url }),
      }),
    );
    await shop.restart();

    const startedAt = performance.now();
    const answers = await Promise.all(
      Array.from({ length: count }, (_, n) => shop.checkOut(`c${n}`)),
    );
    const seconds = (performance.now() - startedAt) / 1000;
    const refused = answers.filter(({ status }) => status !== 201).length;
    await eventually(() => assert.equal(standIns.mails.done.size, count - refused));
    await shop.stop();
    rows.push([store, number(refused), number(charging.most), number(seconds, 1)]);
    const name = `Refused of ${count} concurrent checkouts on a pool of 10, ${store} store`;
    targets.push(judge(name, refused, { is: '=', limit: 0, digits: 0 }));
  }
  print(
    `${count} checkouts at once, each with a charge of ${CHARGE_MS / 1000} s, on a pool of 10:`,
  );
  printTable(['Store', 'Refused', 'Most charges at once', 'Until the last answer, s'], rows);
  return targets;
}
