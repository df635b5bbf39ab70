import { Injectable } from '@nestjs/common';
import { Mutex } from 'async-mutex';
import type { Request, Response } from 'express';
import { hashToken } from '../platform/secrets/tokens.js';
import { clientAddress } from '../platform/http/client-address.js';
import { tooMany, type Counter, type Usage } from './counter.js';
import { Counters } from './counters.js';

const WINDOW_SECONDS = 300;
const FAILURES = 10;
/** Higher, since an office shares an address, and no one address may lock an account for all. */
const FAILURES_OVERALL = 100;

type Check = () => boolean | Promise<boolean>;

/** Checks one client's guess at an account's secret, or throws the 429 without checking it. */
export type Guess = (account: string, check: Check) => Promise<boolean>;

/** Slows down wrong passwords and setup tokens, whatever the settings say. */
@Injectable()
export class GuessLimit {
  private readonly byBoth: Counter;
  private readonly byAddress: Counter;
  private readonly byAccount: Counter;
  private readonly mutexes = new Map<string, Mutex>();

  constructor(counters: Counters) {
    const create = (name: string, limit: number): Counter =>
      counters.create(name, { limit, windowSeconds: WINDOW_SECONDS, durable: true });
    this.byBoth = create('sign-in', FAILURES);
    this.byAddress = create('sign-in-address', FAILURES_OVERALL);
    this.byAccount = create('sign-in-account', FAILURES_OVERALL);
  }

  for(request: Request): Guess {
    const address = clientAddress(request);
    return (name, check) => {
      const account = hashToken(name);
      const both = `${account}:${address}`;
      return this.oneAtATime(both, async () => {
        const usages = await Promise.all([
          this.byBoth.count(both),
          this.byAddress.count(address),
          this.byAccount.count(account),
        ]);
        return settle(usages, check, request.res as Response);
      });
    };
  }

  /** Right passwords sent at once would otherwise use up each other's allowance. */
  private async oneAtATime<T>(key: string, work: () => Promise<T>): Promise<T> {
    const mutex = this.mutexes.get(key) ?? new Mutex();
    this.mutexes.set(key, mutex);
    try {
      return await mutex.runExclusive(work);
    } finally {
      if (!mutex.isLocked()) this.mutexes.delete(key);
    }
  }
}

/** A guess is counted before it is checked, so none can slip by at once. Only a wrong one stays. */
async function settle(usages: Usage[], check: Check, response: Response): Promise<boolean> {
  let wrong = false;
  try {
    const spent = usages.filter((usage) => !usage.allowed);
    const [longest] = spent.sort((a, b) => b.resetSeconds - a.resetSeconds);
    if (longest) throw tooMany('failed sign-ins', response, longest);
    wrong = !(await check());
    return !wrong;
  } finally {
    if (!wrong) for (const usage of usages) usage.refund();
  }
}
