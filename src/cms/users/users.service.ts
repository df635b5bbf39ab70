import {
  ConflictException,
  ForbiddenException,
  Injectable,
  NotFoundException,
} from '@nestjs/common';
import type { CallerContext } from '../platform/context/caller-context.js';
import { assertMayGrant, hasRole } from '../platform/context/roles.js';
import { isDatabaseFault } from '../platform/database/database.error.js';
import { Database } from '../platform/database/database.js';
import { changesOf, WriteEvents } from '../platform/events/write-events.js';
import { AccessRulesRepository } from '../roles/rules.repository.js';
import { LastSuperAdmin } from './last-super-admin.js';
import { hashPassword } from './passwords.js';
import type { CreateUserDto, UserDto } from './user.dto.js';
import { aboutUser } from './user.events.js';
import { UsersRepository, type Account } from './users.repository.js';

export const EMAIL_TAKEN = 'a user with this email already exists';

@Injectable()
export class UsersService {
  constructor(
    private readonly database: Database,
    private readonly users: UsersRepository,
    private readonly lastSuperAdmin: LastSuperAdmin,
    private readonly rules: AccessRulesRepository,
    private readonly events: WriteEvents,
  ) {}

  list(context: CallerContext): Promise<UserDto[]> {
    return this.users.list(context.tenantId);
  }

  async create(
    context: CallerContext,
    { email, password, roles }: CreateUserDto,
  ): Promise<UserDto> {
    assertMayGrant(context, roles);
    await this.rules.assertRolesExist(context.tenantId, roles);
    const passwordHash = await hashPassword(password, context.tenantId);
    try {
      return await this.database.transaction(async () => {
        const user = await this.users.insert({
          tenantId: context.tenantId,
          email,
          passwordHash,
          roles,
        });
        await this.events.emit({
          action: 'user.create',
          actor: context,
          ...aboutUser(user),
          changes: changesOf(['roles'], undefined, user),
        });
        return user;
      });
    } catch (error) {
      if (!isDatabaseFault(error, 'unique')) throw error;
      throw new ConflictException(EMAIL_TAKEN);
    }
  }

  async setRoles(context: CallerContext, id: string, roles: string[]): Promise<UserDto> {
    assertMayGrant(context, roles);
    await this.rules.assertRolesExist(context.tenantId, roles);
    return this.lastSuperAdmin.survives(async () => {
      const before = changeable(context, await this.users.lock(id)).user;
      await this.users.setRoles(id, roles);
      const user = Object.assign({}, before, { roles });
      await this.events.emit({
        action: 'user.update',
        actor: context,
        ...aboutUser(user),
        before,
        changes: changesOf(['roles'], before, user),
      });
      return user;
    });
  }

  delete(context: CallerContext, id: string): Promise<void> {
    return this.lastSuperAdmin.survives(async () => {
      const { user } = changeable(context, await this.users.lock(id));
      await this.users.delete(id);
      await this.events.emit({
        action: 'user.delete',
        actor: context,
        ...aboutUser(user),
        changes: changesOf(['roles'], user, undefined),
      });
    });
  }
}

/** The account, provided that this admin may change it. */
export function changeable(context: CallerContext, account: Account | undefined): Account {
  if (account?.user.tenant_id !== context.tenantId) throw new NotFoundException('user not found');
  if (hasRole(account.user, 'super_admin') && !hasRole(context, 'super_admin')) {
    throw new ForbiddenException('only a super admin can change or delete a super admin');
  }
  return account;
}
