import { Injectable, Logger } from '@nestjs/common';
import type { RequestHandler } from 'express';
import { Config } from '../platform/config/config.js';
import { isEnabled } from '../platform/config/features.js';
import { isProbe } from '../platform/health/probe-paths.js';
import { clientAddress } from '../platform/http/client-address.js';
import { showUsage, tooMany } from './counter.js';
import { Counters } from './counters.js';

/** Caps each client address at `RATE_LIMIT_BURST` requests in the time that the rate allows them. */
@Injectable()
export class RequestLimit {
  private readonly logger = new Logger('RateLimit');

  constructor(
    private readonly config: Config,
    private readonly counters: Counters,
  ) {}

  /** Undefined while the limit is off, so that it costs nothing. */
  middleware(): RequestHandler | undefined {
    const rate = this.config.get('RATE_LIMIT_RPS');
    if (rate === 0) return undefined;
    const features = this.config.get('LYEVE_PLUGINS');
    if (!isEnabled('rate-limit', features)) {
      this.logger.warn('LYEVE_PLUGINS leaves out rate-limit, so RATE_LIMIT_RPS has no effect');
      return undefined;
    }
    if (!isEnabled('idempotency', features) && this.config.textOf('REDIS_URL')) {
      this.logger.warn(
        'LYEVE_PLUGINS leaves out idempotency, which brings the Redis connection: ' +
          'rate limits count per process',
      );
    }

    const limit = this.config.get('RATE_LIMIT_BURST') || Math.ceil(rate);
    const counter = this.counters.create('requests', { limit, windowSeconds: limit / rate });
    return async (request, response, next) => {
      if (!isProbe(request.path)) {
        const usage = await counter.count(clientAddress(request));
        if (!usage.allowed) throw tooMany('requests', response, usage);
        showUsage(response, usage);
      }
      next();
    };
  }
}
