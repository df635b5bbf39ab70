import { Global, Module } from '@nestjs/common';
import { collectDefaultMetrics, Registry } from 'prom-client';
import { AuthModule } from '../auth/auth.module.js';
import { IdempotencyMetrics } from './idempotency-metrics.js';
import { MetricsController } from './metrics.controller.js';
import { OutboxMetrics } from './outbox-metrics.js';
import { RequestMetrics } from './request-metrics.js';

function createRegistry(): Registry {
  const register = new Registry();
  collectDefaultMetrics({ register });
  return register;
}

/** A feature adds metrics of its own by injecting `Registry`. */
@Global()
@Module({
  imports: [AuthModule],
  controllers: [MetricsController],
  providers: [
    { provide: Registry, useFactory: createRegistry },
    RequestMetrics,
    IdempotencyMetrics,
    OutboxMetrics,
  ],
  exports: [Registry],
})
export class MetricsModule {}
