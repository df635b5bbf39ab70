import { Module } from '@nestjs/common';
import { WriteEvents } from '../platform/events/write-events.js';
import { AuditController } from './audit.controller.js';
import { AuditRepository } from './audit.repository.js';

/** Records every write, in its transaction. */
@Module({ controllers: [AuditController], providers: [AuditRepository] })
export class AuditModule {
  constructor(events: WriteEvents, records: AuditRepository) {
    events.onAny((event) => records.record(event));
  }
}
