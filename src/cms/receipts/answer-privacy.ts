import { Injectable } from '@nestjs/common';
import type { Caller } from '../../idempotency/index.js';
import { ApiKeysRepository } from '../api-keys/api-keys.repository.js';
import type { CallerContext } from '../platform/context/caller-context.js';
import { ANONYMOUS } from '../platform/context/rights.js';
import { hasRole } from '../platform/context/roles.js';
import { UsersRepository } from '../users/users.repository.js';

/** Decides who may see the stored answer of someone else's request. */
@Injectable()
export class AnswerPrivacy {
  constructor(
    private readonly users: UsersRepository,
    private readonly apiKeys: ApiKeysRepository,
  ) {}

  /** An admin needs proof that the owner was never a super admin. A deleted owner leaves none. */
  async mayRead(reader: CallerContext | undefined, owner: Caller): Promise<boolean> {
    if (!reader) return false;
    if (hasRole(reader, 'super_admin') || owner.userId === ANONYMOUS) return true;
    if (await this.users.wasNeverSuperAdmin(owner.userId)) return true;
    return (await this.apiKeys.find(owner.tenantId, owner.userId)) !== undefined;
  }
}
