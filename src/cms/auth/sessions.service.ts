import { Injectable, UnauthorizedException } from '@nestjs/common';
import type { CallerContext } from '../platform/context/caller-context.js';
import { Database } from '../platform/database/database.js';
import { newId } from '../platform/database/tables.js';
import { hashToken, randomToken } from '../platform/secrets/tokens.js';
import type { Guess } from '../rate-limit/guess-limit.js';
import { revokeOne } from '../users/revocations.js';
import type { UserDto } from '../users/user.dto.js';
import { UsersRepository, type Account } from '../users/users.repository.js';
import { AccessTokens } from './access-tokens.js';
import type { ContentTokenDto, CredentialsDto, RefreshDto, SessionDto } from './auth.dto.js';
import { Authenticator } from './authenticator.js';
import { guessPassword } from './passwords.service.js';
import { RefreshTokensRepository } from './refresh-tokens.repository.js';

const WRONG_CREDENTIALS = 'wrong email or password';

@Injectable()
export class SessionsService {
  constructor(
    private readonly database: Database,
    private readonly users: UsersRepository,
    private readonly authenticator: Authenticator,
    private readonly accessTokens: AccessTokens,
    private readonly refreshTokens: RefreshTokensRepository,
  ) {}

  async signIn(credentials: CredentialsDto, guess: Guess): Promise<SessionDto> {
    const { user, passwordHash } = await this.accountWith(credentials, guess);
    return this.database.transaction(async () => {
      const account = await this.users.lock(user.id);
      // The check took a while. A password that was changed meanwhile must open no session.
      if (account?.passwordHash !== passwordHash)
        throw new UnauthorizedException(WRONG_CREDENTIALS);
      return this.open(account);
    });
  }

  async contentToken(credentials: CredentialsDto, guess: Guess): Promise<ContentTokenDto> {
    const token = this.accessTokens.issue(await this.accountWith(credentials, guess), ['content']);
    return { token, expires_in: this.accessTokens.lifetimeSeconds };
  }

  async open(account: Account): Promise<SessionDto> {
    const [refreshToken, session_id] = [randomToken(), newId()];
    await this.refreshTokens.add(refreshToken, { user_id: account.user.id, session_id });
    return this.toSession(account, session_id, refreshToken);
  }

  refresh({ refresh_token: old, retry_key }: RefreshDto): Promise<SessionDto> {
    // Derived, so that a retry can be given the same token although only its hash is kept.
    const next = retry_key ? hashToken(`${old} ${retry_key}`) : randomToken();
    return this.database.transaction(async () => {
      const holder = await this.refreshTokens.holderOf(old, next);
      const account = holder && (await this.users.lock(holder.user_id));
      const sessionId = account && (await this.rotate(old, next));
      if (!sessionId)
        throw new UnauthorizedException('the refresh token is unknown, spent or expired');
      await this.authenticator.activeTenant(account.user.tenant_id);
      return this.toSession(account, sessionId, next);
    });
  }

  /** Ends the token's session. It may have expired, since its refresh token lasts far longer. */
  async end(bearer: string): Promise<void> {
    const token = this.accessTokens.verify(bearer, 'admin', { evenIfExpired: true });
    const { userId, sessionId } = token;
    await this.database.transaction(async () => {
      const account = await this.users.lock(userId);
      if (!account) return;
      const lastExpiry = Date.now() + this.accessTokens.lifetimeSeconds * 1000;
      const until = Math.max(token.expiresAt, lastExpiry);
      await this.users.setRevocations(userId, revokeOne(account.revocations, sessionId, until));
      // Sessions from before they had ids can't be told apart, so all their refresh tokens go.
      const session_id = token.namesSession ? sessionId : null;
      await this.refreshTokens.spendSession({ user_id: userId, session_id });
    });
  }

  async me(context: CallerContext): Promise<UserDto> {
    const user = await this.users.find(context.userId);
    if (!user) throw new UnauthorizedException('this account no longer exists');
    return user;
  }

  /** Gives the session's id, also if an earlier attempt has already made this very exchange. */
  private async rotate(old: string, next: string): Promise<string | undefined> {
    const spent = await this.refreshTokens.spend(old);
    if (!spent) return (await this.refreshTokens.holderOf(next))?.session_id ?? undefined;
    const session_id = spent.session_id ?? newId();
    await this.refreshTokens.add(next, { user_id: spent.user_id, session_id });
    return session_id;
  }

  private toSession(account: Account, sessionId: string, refresh_token: string): SessionDto {
    const token = this.accessTokens.issue(account, ['admin', 'content'], sessionId);
    return { user: account.user, token, refresh_token };
  }

  private async accountWith(credentials: CredentialsDto, guess: Guess): Promise<Account> {
    const account = await this.users.findByEmail(credentials.email);
    const matches = await guessPassword(guess, credentials, account?.passwordHash);
    if (!account || !matches) throw new UnauthorizedException(WRONG_CREDENTIALS);
    await this.authenticator.activeTenant(account.user.tenant_id);
    return account;
  }
}
