import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:net';

/** Below the range from which the system gives ports to outgoing connections, which could take one. */
const PORTS = [12_000, 32_000] as const;

/** A port looks free until its server has booted, so each Jest worker draws from its own share. */
const SHARES = 4;
const SHARE = Number(process.env.JEST_WORKER_ID ?? 0) % SHARES;

const given = new Set<number>();

/** A loopback port that nothing listens on right now. */
export async function freePort() {
  for (;;) {
    const port = randomInt(...PORTS);
    if (port % SHARES !== SHARE || given.has(port)) continue;
    const server = createServer().listen(port, '127.0.0.1');
    try {
      await once(server, 'listening');
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === 'EADDRINUSE') continue;
      throw error;
    }
    await once(server.close(), 'close');
    given.add(port);
    return port;
  }
}
