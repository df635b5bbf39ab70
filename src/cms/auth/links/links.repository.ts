import { Injectable } from '@nestjs/common';
import { Database } from '../../platform/database/database.js';
import { now } from '../../platform/database/tables.js';
import { hashToken } from '../../platform/secrets/tokens.js';

/** A link with which somebody chooses a password. */
export interface LinkRow {
  id: string;
  tenant_id: string;
  /** Whose password it resets. Null for an invitation. */
  user_id: string | null;
  /** The admin who had it made, and may have seen it. Null if its user asked for it. */
  issued_by: string | null;
  email: string;
  email_key: string;
  /** A JSON array: what an invitation grants. */
  roles: string;
  token_hash: string;
  expires_at: string;
  created_at: string;
}

declare module '../../platform/database/tables.js' {
  interface Tables {
    password_links: LinkRow;
  }
}

@Injectable()
export class PasswordLinksRepository {
  constructor(private readonly database: Database) {}

  /** An address has one link in a tenant, so this ends any earlier one. */
  async replace(link: LinkRow): Promise<void> {
    await this.database.query
      .insertInto('password_links')
      .values(link)
      .onConflict((conflict) => conflict.columns(['tenant_id', 'email_key']).doUpdateSet(link))
      .execute();
  }

  find(id: string): Promise<LinkRow | undefined> {
    const links = this.database.query.selectFrom('password_links').selectAll();
    return links.where('id', '=', id).executeTakeFirst();
  }

  findValid(token: string): Promise<LinkRow | undefined> {
    return this.database.query
      .selectFrom('password_links')
      .selectAll()
      .where('token_hash', '=', hashToken(token))
      .where('expires_at', '>', now())
      .executeTakeFirst();
  }

  invitations(tenantId: string): Promise<LinkRow[]> {
    return this.database.query
      .selectFrom('password_links')
      .selectAll()
      .where('tenant_id', '=', tenantId)
      .where('user_id', 'is', null)
      .orderBy('id', 'desc')
      .execute();
  }

  async extend(id: string, expires_at: string): Promise<void> {
    const links = this.database.query.updateTable('password_links');
    await links.set({ expires_at }).where('id', '=', id).execute();
  }

  /** Of several who delete one link at once, only one gets true. */
  async delete(id: string): Promise<boolean> {
    const links = this.database.query.deleteFrom('password_links');
    return (await links.where('id', '=', id).executeTakeFirstOrThrow()).numDeletedRows > 0;
  }

  async deleteFor(tenantId: string, emailKey: string): Promise<void> {
    const links = this.database.query.deleteFrom('password_links');
    await links.where('tenant_id', '=', tenantId).where('email_key', '=', emailKey).execute();
  }

  async deleteIssuedBy(userId: string): Promise<void> {
    await this.database.query
      .deleteFrom('password_links')
      .where('issued_by', '=', userId)
      .execute();
  }
}
