import { BadRequestException, Injectable } from '@nestjs/common';
import type { Request, Response } from 'express';
import { skipIdempotencyFor } from '../../idempotency/index.js';
import { Config } from '../platform/config/config.js';
import { signInNeeded, type CallerContext } from '../platform/context/caller-context.js';
import { rightsOf } from '../platform/context/rights.js';
import { clientAddress } from '../platform/http/client-address.js';
import { tooMany, type Counter } from '../rate-limit/counter.js';
import { Counters } from '../rate-limit/counters.js';
import { Authenticator } from './authenticator.js';

/** All of a tenant's guests share one set of keys, so a key must be one that nobody can guess. */
const MIN_KEY_LENGTH = 22;

/** Admits a create with no sign-in, where a rule for the role `anonymous` allows it. */
@Injectable()
export class AnonymousWrites {
  private readonly byAddress: Counter;

  constructor(
    private readonly authenticator: Authenticator,
    counters: Counters,
    config: Config,
  ) {
    const limit = config.get('ANONYMOUS_CREATES_PER_HOUR');
    this.byAddress = counters.create('anonymous-creates', {
      limit,
      windowSeconds: 3600,
      durable: true,
    });
  }

  async admit(request: Request): Promise<CallerContext> {
    const tenantId = await this.authenticator.tenantOfAnonymous(request);
    const context = await this.authenticator.anonymousWriter(tenantId);
    if (!rightsOf(context, String(request.params.type), 'own').actions.has('create')) {
      throw signInNeeded();
    }
    const key = request.header('idempotency-key')?.replaceAll('"', '');
    // A generated key would take two guests' equal messages for one.
    if (!key) skipIdempotencyFor(request);
    else if (key.length < MIN_KEY_LENGTH) {
      throw new BadRequestException(
        `without a sign-in, Idempotency-Key needs ${MIN_KEY_LENGTH} characters or more: send a UUID`,
      );
    }
    const usage = await this.byAddress.count(`${tenantId}:${clientAddress(request)}`);
    if (!usage.allowed) throw tooMany('entries without a sign-in', request.res as Response, usage);
    return context;
  }
}
