import { Injectable } from '@nestjs/common';
import { Database } from '../platform/database/database.js';
import { now } from '../platform/database/tables.js';
import { hashToken, randomToken } from '../platform/secrets/tokens.js';

declare module '../platform/database/tables.js' {
  interface Tables {
    refresh_tokens: { token_hash: string; user_id: string; expires_at: string };
  }
}

const LIFETIME_MS = 30 * 24 * 3_600_000;

@Injectable()
export class RefreshTokensRepository {
  constructor(private readonly database: Database) {}

  /** Also drops the user's expired tokens, so that the table needs no purge of its own. */
  issue(userId: string): Promise<string> {
    const { query } = this.database;
    const token = randomToken();
    const expires_at = new Date(Date.now() + LIFETIME_MS).toISOString();
    return this.database.transaction(async () => {
      await query
        .deleteFrom('refresh_tokens')
        .where('user_id', '=', userId)
        .where('expires_at', '<=', now())
        .execute();
      await query
        .insertInto('refresh_tokens')
        .values({ token_hash: hashToken(token), user_id: userId, expires_at })
        .execute();
      return token;
    });
  }

  /** Gives the token's user. Of several who spend one token at once, only one gets it. */
  async spend(token: string): Promise<string | undefined> {
    const spent = await this.database.query
      .deleteFrom('refresh_tokens')
      .where('token_hash', '=', hashToken(token))
      .where('expires_at', '>', now())
      .returning('user_id')
      .executeTakeFirst();
    return spent?.user_id;
  }

  /** Makes `spendAllOf` wait for this transaction, so that it can't miss a token issued in it. */
  holdOffResets(): Promise<void> {
    return this.database.lock('refresh_tokens', 'shared');
  }

  /** Call it in the transaction that resets the user's password. */
  async spendAllOf(userId: string): Promise<void> {
    await this.database.lock('refresh_tokens');
    await this.database.query.deleteFrom('refresh_tokens').where('user_id', '=', userId).execute();
  }
}
