import { Controller, Get, Header, UseGuards } from '@nestjs/common';
import { ApiOkResponse, ApiSecurity } from '@nestjs/swagger';
import { Registry } from 'prom-client';
import { Public } from '../platform/context/route.decorators.js';
import { MetricsGuard } from './metrics.guard.js';

/** The sign-in guard would refuse `METRICS_TOKEN`, so this has a guard of its own instead. */
@Public()
@UseGuards(MetricsGuard)
@Controller('metrics')
export class MetricsController {
  constructor(private readonly registry: Registry) {}

  /** This process's metrics, for Prometheus. It needs `METRICS_TOKEN`, or a super admin. */
  @Get()
  @Header('Content-Type', Registry.PROMETHEUS_CONTENT_TYPE)
  @ApiOkResponse({ content: { 'text/plain': { schema: { type: 'string' } } } })
  @ApiSecurity('metrics_token')
  @ApiSecurity('bearer')
  read(): Promise<string> {
    return this.registry.metrics();
  }
}
