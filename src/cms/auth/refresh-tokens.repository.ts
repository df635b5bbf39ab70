import { Injectable } from '@nestjs/common';
import { Database } from '../platform/database/database.js';
import { now } from '../platform/database/tables.js';
import { hashToken } from '../platform/secrets/tokens.js';

export interface TokenHolder {
  user_id: string;
  /** Null on a token from before sessions had ids. */
  session_id: string | null;
}

declare module '../platform/database/tables.js' {
  interface Tables {
    refresh_tokens: TokenHolder & { token_hash: string; expires_at: string };
  }
}

const LIFETIME_MS = 30 * 24 * 3_600_000;

/** What adds a token, or spends a session's, needs the transaction to hold the user's lock. */
@Injectable()
export class RefreshTokensRepository {
  constructor(private readonly database: Database) {}

  /** Also drops the user's expired tokens, so that the table needs no purge of its own. */
  async add(token: string, holder: TokenHolder): Promise<void> {
    const { query } = this.database;
    await query
      .deleteFrom('refresh_tokens')
      .where('user_id', '=', holder.user_id)
      .where('expires_at', '<=', now())
      .execute();
    const expires_at = new Date(Date.now() + LIFETIME_MS).toISOString();
    await query
      .insertInto('refresh_tokens')
      .values({ token_hash: hashToken(token), ...holder, expires_at })
      .execute();
  }

  /** Of whichever of the tokens is still good. */
  holderOf(...tokens: string[]): Promise<TokenHolder | undefined> {
    return this.database.query
      .selectFrom('refresh_tokens')
      .select(['user_id', 'session_id'])
      .where('token_hash', 'in', tokens.map(hashToken))
      .where('expires_at', '>', now())
      .executeTakeFirst();
  }

  /** Of several who spend one token at once, only one gets its holder. */
  spend(token: string): Promise<TokenHolder | undefined> {
    return this.database.query
      .deleteFrom('refresh_tokens')
      .where('token_hash', '=', hashToken(token))
      .where('expires_at', '>', now())
      .returning(['user_id', 'session_id'])
      .executeTakeFirst();
  }

  async spendSession({ user_id, session_id }: TokenHolder): Promise<void> {
    await this.database.query
      .deleteFrom('refresh_tokens')
      .where('user_id', '=', user_id)
      .where('session_id', session_id === null ? 'is' : '=', session_id)
      .execute();
  }

  async spendAllOf(userId: string, sparedSession = ''): Promise<void> {
    await this.database.query
      .deleteFrom('refresh_tokens')
      .where('user_id', '=', userId)
      .where('session_id', 'is distinct from', sparedSession)
      .execute();
  }
}
