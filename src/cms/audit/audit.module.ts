import { Global, Module } from '@nestjs/common';
import { whenEnabled } from '../platform/config/features.js';
import { AuditLog } from './audit-log.js';
import { AuditController } from './audit.controller.js';
import { AuditRepository } from './audit.repository.js';

const MUTE: AuditLog = { record: () => Promise.resolve() };

@Module({
  controllers: [AuditController],
  providers: [AuditRepository],
  exports: [AuditRepository],
})
class AuditRecordsModule {}

@Global()
@Module({
  imports: [whenEnabled('audit', AuditRecordsModule)],
  providers: [
    {
      provide: AuditLog,
      inject: [{ token: AuditRepository, optional: true }],
      useFactory: (records?: AuditRepository) => records ?? MUTE,
    },
  ],
  exports: [AuditLog],
})
export class AuditModule {}
