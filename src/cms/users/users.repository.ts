import { Injectable } from '@nestjs/common';
import { Database } from '../platform/database/database.js';
import { ReadCache } from '../platform/database/read-cache.js';
import { newId, now, type Flag } from '../platform/database/tables.js';
import { NO_REVOCATIONS, type Revocations } from './revocations.js';
import type { UserDto } from './user.dto.js';

interface UserRow {
  id: string;
  tenant_id: string;
  email: string;
  /** The email in lower case, which is what must be unique. */
  email_key: string;
  password_hash: string;
  /** A JSON array. */
  roles: string;
  /** Stays set after a demotion: what they were answered meanwhile is still not for admins. */
  ever_super_admin: Flag;
  /** JSON, and null until there are any. */
  revocations: string | null;
  created_at: string;
}

declare module '../platform/database/tables.js' {
  interface Tables {
    users: UserRow;
  }
}

export interface NewUser {
  readonly tenantId: string;
  readonly email: string;
  readonly passwordHash: string;
  readonly roles: readonly string[];
}

export interface Account {
  readonly user: UserDto;
  readonly passwordHash: string;
  readonly revocations: Revocations;
}

@Injectable()
export class UsersRepository {
  private readonly cache: ReadCache<Account | undefined>;

  constructor(private readonly database: Database) {
    this.cache = new ReadCache(database);
  }

  /** In any tenant, and perhaps a moment old. */
  account(id: string): Promise<Account | undefined> {
    return this.cache.get(id, async () => toAccount(await this.rowWhere('id', id)));
  }

  async find(id: string): Promise<UserDto | undefined> {
    return (await this.account(id))?.user;
  }

  async findByEmail(email: string): Promise<Account | undefined> {
    return toAccount(await this.rowWhere('email_key', emailKey(email)));
  }

  /** Whatever opens, renews or ends a user's sessions takes this first, so none misses another. */
  async lock(id: string): Promise<Account | undefined> {
    const users = this.database.query.selectFrom('users').selectAll();
    return toAccount(await users.where('id', '=', id).forUpdate().executeTakeFirst());
  }

  /** False for a user who is unknown, too. */
  async wasNeverSuperAdmin(id: string): Promise<boolean> {
    return (await this.rowWhere('id', id))?.ever_super_admin === 0;
  }

  async list(tenantId: string): Promise<UserDto[]> {
    const rows = await this.database.query
      .selectFrom('users')
      .selectAll()
      .where('tenant_id', '=', tenantId)
      .orderBy('id', 'desc')
      .execute();
    return rows.map(toUser);
  }

  /** In every tenant, oldest first. */
  async superAdmins(): Promise<UserDto[]> {
    const rows = await this.database.query
      .selectFrom('users')
      .selectAll()
      .where('roles', 'like', '%"super_admin"%')
      .orderBy('id')
      .execute();
    return rows.map(toUser);
  }

  async isEmpty(): Promise<boolean> {
    return !(await this.database.query
      .selectFrom('users')
      .select('id')
      .limit(1)
      .executeTakeFirst());
  }

  /** The tenant of the oldest super admin who can still sign in, if there is one. */
  async activeSuperAdminTenant(): Promise<string | undefined> {
    const found = await this.database.query
      .selectFrom('users')
      .innerJoin('tenants', 'tenants.id', 'users.tenant_id')
      .select('users.tenant_id')
      .where('tenants.enabled', '=', 1)
      .where('users.roles', 'like', '%"super_admin"%')
      .orderBy('users.id')
      .limit(1)
      .executeTakeFirst();
    return found?.tenant_id;
  }

  async insert({ tenantId, email, passwordHash, roles }: NewUser): Promise<UserDto> {
    const row: UserRow = {
      id: newId(),
      tenant_id: tenantId,
      email,
      email_key: emailKey(email),
      password_hash: passwordHash,
      roles: JSON.stringify(roles),
      ever_super_admin: roles.includes('super_admin') ? 1 : 0,
      revocations: null,
      created_at: now(),
    };
    await this.database.query.insertInto('users').values(row).execute();
    return toUser(row);
  }

  async setRoles(id: string, roles: readonly string[]): Promise<void> {
    await this.database.query
      .updateTable('users')
      .set({
        roles: JSON.stringify(roles),
        ever_super_admin: roles.includes('super_admin') ? 1 : undefined,
      })
      .where('id', '=', id)
      .execute();
    this.cache.invalidate(id);
  }

  async setPassword(id: string, passwordHash: string): Promise<void> {
    const users = this.database.query.updateTable('users');
    await users.set({ password_hash: passwordHash }).where('id', '=', id).execute();
    this.cache.invalidate(id);
  }

  async setRevocations(id: string, revocations: Revocations): Promise<void> {
    await this.database.query
      .updateTable('users')
      .set({ revocations: JSON.stringify(revocations) })
      .where('id', '=', id)
      .execute();
    this.cache.invalidate(id);
  }

  async delete(id: string): Promise<void> {
    await this.database.query.deleteFrom('users').where('id', '=', id).execute();
    this.cache.invalidate(id);
  }

  private rowWhere(column: 'id' | 'email_key', value: string): Promise<UserRow | undefined> {
    const users = this.database.query.selectFrom('users').selectAll();
    return users.where(column, '=', value).executeTakeFirst();
  }
}

export function emailKey(email: string): string {
  return email.trim().normalize('NFC').toLowerCase();
}

function toAccount(row: UserRow | undefined): Account | undefined {
  if (!row) return undefined;
  const revocations = row.revocations ? (JSON.parse(row.revocations) as Revocations) : undefined;
  return {
    user: toUser(row),
    passwordHash: row.password_hash,
    revocations: revocations ?? NO_REVOCATIONS,
  };
}

function toUser({ id, email, roles, tenant_id, created_at }: UserRow): UserDto {
  return { id, email, roles: JSON.parse(roles) as string[], tenant_id, created_at };
}
