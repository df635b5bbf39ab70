import { once } from 'node:events';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import type { TestDatabase } from '../../../test/support/test-database.js';
import type { Scope } from '../../rig/scope.js';
import { ShopLoad } from './shop-load.js';
import type { Request, Side } from './sides.js';

/** Replies are held this long, so that all that a client sends without waiting comes first. */
const LATENCY_MS = 3;
/** What a server sends this soon after its response still counts for that request. */
const SETTLE_MS = 20;

/** A proxy that counts a round trip whenever a client speaks again after a reply. */
class RoundTripCounter {
  count = 0;
  private readonly server = createServer({ noDelay: true }, (client) => this.relay(client));

  constructor(private readonly target: URL) {}

  /** Gives the target's URL with the proxy's port. */
  async listen(): Promise<string> {
    await once(this.server.listen(0, '127.0.0.1'), 'listening');
    const url = new URL(this.target);
    url.port = String((this.server.address() as AddressInfo).port);
    return url.href;
  }

  stop(): void {
    this.server.close();
  }

  private relay(client: Socket): void {
    const target = connect({ host: '127.0.0.1', port: Number(this.target.port), noDelay: true });
    let hasReply = true;
    client.on('data', (chunk) => {
      if (hasReply) this.count++;
      hasReply = false;
      target.write(chunk);
    });
    target.on('data', (chunk) => {
      setTimeout(() => {
        hasReply = true;
        client.write(chunk);
      }, LATENCY_MS);
    });
    client.on('error', () => undefined).on('close', () => target.destroy());
    target.on('error', () => undefined).on('close', () => client.destroy());
  }
}

/** The round trips to PostgreSQL of so many requests of each kind, sent one at a time. */
export async function countRoundTrips(
  scope: Scope,
  side: Side,
  database: TestDatabase,
  requests: number,
): Promise<Map<Request, number[]>> {
  const counter = scope.own(new RoundTripCounter(new URL(database.url)));
  const load = await ShopLoad.start(scope, side, database, await counter.listen());
  const counts = new Map<Request, number[]>();
  for (const request of side.requests) {
    const trips = [];
    for (let sent = 0; sent <= requests; sent++) {
      counter.count = 0;
      await load.run(request, { connections: 1, count: 1 });
      await sleep(SETTLE_MS);
      trips.push(counter.count);
    }
    // The first request may also open connections.
    counts.set(request, trips.slice(1));
  }
  await load.expectRows();
  return counts;
}
