import { Global, Module } from '@nestjs/common';
import { UsersModule } from '../users/users.module.js';
import { TenantCleanup } from './tenant-cleanup.js';
import { TenantsController } from './tenants.controller.js';
import { TenantsRepository } from './tenants.repository.js';
import { TenantsService } from './tenants.service.js';

/** Global, since every feature's data belongs to a tenant. */
@Global()
@Module({
  imports: [UsersModule],
  controllers: [TenantsController],
  providers: [TenantsService, TenantsRepository, TenantCleanup],
  exports: [TenantsRepository, TenantCleanup],
})
export class TenantsModule {}
