import dns, { type LookupAddress } from 'node:dns';
import { readFile } from 'node:fs/promises';
import { isIP } from 'node:net';
import { Injectable } from '@nestjs/common';
import { TaskQueue } from '../../platform/fairness/task-queue.js';

/** About 4.5 s for each name server, since the second try waits twice as long. */
const QUERY = { timeout: 1_500, tries: 2 };

/** Names that public DNS never has: those of one label, and those of RFC 6761 and 6762. */
const LOCAL_NAME = /^[^.]*$|\.(?:local|localhost|test|invalid)\.?$/;

/**
 * Resolves subscribers' names. `dns.lookup` holds a thread of libuv's pool for as long as a name
 * server is silent, and only two run at once, the database's among them. So it is the last resort.
 */
@Injectable()
export class Names {
  private readonly pending = new Map<string, Promise<LookupAddress[]>>();
  private readonly system = new TaskQueue(1);

  /** Those who ask for a name together share one look-up. */
  resolve(host: string): Promise<LookupAddress[]> {
    let addresses = this.pending.get(host);
    if (!addresses) {
      addresses = this.lookUp(host).finally(() => this.pending.delete(host));
      this.pending.set(host, addresses);
    }
    return addresses;
  }

  private async lookUp(host: string): Promise<LookupAddress[]> {
    let found = addressesIn(await readFile('/etc/hosts', 'utf8').catch(() => ''), host);
    if (found.length === 0 && !LOCAL_NAME.test(host)) found = await fromNameServers(host);
    if (found.length > 0) return found.map((address) => ({ address, family: isIP(address) }));
    // Only the system knows search domains, multicast DNS and the names of a VPN.
    return this.system.run(host, () => dns.promises.lookup(host, { all: true }));
  }
}

export function addressesIn(hostsFile: string, host: string): string[] {
  const lines = hostsFile.split('\n').filter((line) => line.toLowerCase().includes(host));
  return lines.flatMap((line) => {
    const [address = '', ...names] = line.replace(/#.*/, '').trim().toLowerCase().split(/\s+/);
    return isIP(address) && names.includes(host) ? [address] : [];
  });
}

/** Takes no thread. It throws if they are silent, as they would be to the system too. */
async function fromNameServers(host: string): Promise<string[]> {
  const resolver = new dns.promises.Resolver(QUERY);
  const answers = await Promise.allSettled([resolver.resolve4(host), resolver.resolve6(host)]);
  const found = answers.flatMap((answer) => (answer.status === 'fulfilled' ? answer.value : []));
  if (found.length === 0 && answers.some(isTimeout)) {
    throw new Error(`no name server answered for ${host}`);
  }
  return found;
}

function isTimeout(answer: PromiseSettledResult<unknown>): boolean {
  return (
    answer.status === 'rejected' && (answer.reason as NodeJS.ErrnoException).code === dns.TIMEOUT
  );
}
