import { Module } from '@nestjs/common';
import { ApiKeysModule } from '../api-keys/api-keys.module.js';
import { CatalogModule } from '../content-types/catalog/catalog.module.js';
import { Database } from '../platform/database/database.js';
import { TenantCleanup } from '../tenants/tenant-cleanup.js';
import { UsersModule } from '../users/users.module.js';
import { declareAdminInput } from './admin-input.js';
import { AnswerPrivacy } from './answer-privacy.js';
import { ReplayRedactor } from './replay-redactor.js';

@Module({
  imports: [UsersModule, ApiKeysModule, CatalogModule],
  providers: [AnswerPrivacy, ReplayRedactor],
  exports: [AnswerPrivacy, ReplayRedactor],
})
export class ReceiptsModule {
  constructor(cleanup: TenantCleanup, { ledger }: Database) {
    declareAdminInput();
    cleanup.add((tenantId) => ledger.deleteTenant(tenantId));
  }
}
