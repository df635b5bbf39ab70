import { Module } from '@nestjs/common';
import { AccessRulesRepository } from './rules.repository.js';

@Module({ providers: [AccessRulesRepository], exports: [AccessRulesRepository] })
export class RolesModule {}
