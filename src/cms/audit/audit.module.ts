import { Module } from '@nestjs/common';
import { WriteEvents } from '../platform/events/write-events.js';
import { AuditCounts } from './audit-counts.js';
import { AuditController } from './audit.controller.js';
import { AuditRecorder } from './audit.recorder.js';
import { AuditRepository } from './audit.repository.js';

/** Records every write, in its transaction. */
@Module({
  controllers: [AuditController],
  providers: [AuditRecorder, AuditRepository, AuditCounts],
})
export class AuditModule {
  constructor(events: WriteEvents, recorder: AuditRecorder) {
    events.onAny((event) => recorder.record(event));
  }
}
