import { ConflictException, Injectable } from '@nestjs/common';
import { Database, type TransactionOptions } from '../platform/database/database.js';
import { UsersRepository } from './users.repository.js';

/** Keeps the install from being left with nobody who can run it. */
@Injectable()
export class LastSuperAdmin {
  constructor(
    private readonly database: Database,
    private readonly users: UsersRepository,
  ) {}

  /** Makes a change, one at a time across replicas, and undoes it if no super admin is left. */
  survives<T>(change: () => Promise<T>, options?: TransactionOptions): Promise<T> {
    return this.database.transaction(async () => {
      await this.database.lock('super-admins');
      const result = await change();
      await this.survivorsTenant();
      return result;
    }, options);
  }

  /** The tenant of a super admin who is left. Within `survives`, it stays so until the commit. */
  async survivorsTenant(): Promise<string> {
    const tenantId = await this.users.activeSuperAdminTenant();
    if (tenantId) return tenantId;
    throw new ConflictException('this would remove or lock out the last super admin');
  }
}
