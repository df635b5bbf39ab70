import { Controller, Get, ServiceUnavailableException } from '@nestjs/common';
import { ApiServiceUnavailableResponse } from '@nestjs/swagger';
import { HealthCheckService, type HealthCheckResult } from '@nestjs/terminus';
import { IdempotencyHealthIndicator } from '../../../idempotency/index.js';
import { Config } from '../config/config.js';
import { isEnabled } from '../config/features.js';
import { Public } from '../context/route.decorators.js';
import { Listeners } from '../server/listeners.js';
import { DatabaseHealthIndicator } from './database.health.js';

@Public()
@Controller()
export class HealthController {
  constructor(
    private readonly health: HealthCheckService,
    private readonly listeners: Listeners,
    private readonly database: DatabaseHealthIndicator,
    private readonly idempotency: IdempotencyHealthIndicator,
    private readonly config: Config,
  ) {}

  /** The process is alive. */
  @Get('healthz')
  alive(): Promise<HealthCheckResult> {
    return this.health.check([]);
  }

  /** The process has started: the ports open only once migrations have run. */
  @Get('startup')
  started(): Promise<HealthCheckResult> {
    return this.health.check([]);
  }

  /** The process should be sent requests. */
  @Get('readyz')
  @ApiServiceUnavailableResponse({
    description: 'The database is away, or the process is stopping.',
  })
  async ready(): Promise<HealthCheckResult> {
    const report = await this.health.check([
      () => this.database.check(),
      () =>
        isEnabled('idempotency', this.config.get('LYEVE_PLUGINS')) ? this.idempotency.check() : {},
    ]);
    if (this.listeners.draining) {
      throw new ServiceUnavailableException({ ...report, status: 'shutting_down' });
    }
    return report;
  }
}
