import { Module } from '@nestjs/common';
import { ApiKeysModule } from '../api-keys/api-keys.module.js';
import { TenantCleanup } from '../tenants/tenant-cleanup.js';
import { UsersModule } from '../users/users.module.js';
import { declareAdminInput } from './admin-input.js';
import { AnswerPrivacy } from './answer-privacy.js';
import { DatabaseLedger } from './database-ledger.js';

@Module({
  imports: [UsersModule, ApiKeysModule],
  providers: [DatabaseLedger, AnswerPrivacy],
  exports: [DatabaseLedger, AnswerPrivacy],
})
export class ReceiptsModule {
  constructor(cleanup: TenantCleanup, ledger: DatabaseLedger) {
    declareAdminInput();
    cleanup.add((tenantId) => ledger.deleteTenant(tenantId));
  }
}
