import { Module } from '@nestjs/common';
import { RolesModule } from '../roles/roles.module.js';
import { LastSuperAdmin } from './last-super-admin.js';
import { UsersController } from './users.controller.js';
import { UsersRepository } from './users.repository.js';
import { UsersService } from './users.service.js';

@Module({
  imports: [RolesModule],
  controllers: [UsersController],
  providers: [UsersService, UsersRepository, LastSuperAdmin],
  exports: [UsersRepository, LastSuperAdmin],
})
export class UsersModule {}
