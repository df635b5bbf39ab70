import { Injectable } from '@nestjs/common';
import { HealthIndicatorService, type HealthIndicatorResult } from '@nestjs/terminus';
import { Database } from '../database/database.js';
import { withTimeout } from '../timeout.js';

const TIMEOUT_MS = 2_000;

@Injectable()
export class DatabaseHealthIndicator {
  constructor(
    private readonly database: Database,
    private readonly indicators: HealthIndicatorService,
  ) {}

  async check(): Promise<HealthIndicatorResult> {
    const { engine } = this.database;
    const indicator = this.indicators.check('database');
    const answered = await withTimeout(this.database.ping(), TIMEOUT_MS).then(
      () => true,
      () => false,
    );
    return answered
      ? indicator.up({ engine })
      : indicator.down({ engine, message: 'the database is not answering' });
  }
}
