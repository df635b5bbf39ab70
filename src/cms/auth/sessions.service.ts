import { Injectable, UnauthorizedException } from '@nestjs/common';
import type { CallerContext } from '../platform/context/caller-context.js';
import { Database } from '../platform/database/database.js';
import type { Guess } from '../rate-limit/guess-limit.js';
import { verifyPassword } from '../users/passwords.js';
import type { UserDto } from '../users/user.dto.js';
import { emailKey, UsersRepository, type Account } from '../users/users.repository.js';
import { AccessTokens } from './access-tokens.js';
import type { ContentTokenDto, CredentialsDto, SessionDto } from './auth.dto.js';
import { Authenticator } from './authenticator.js';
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
      await this.refreshTokens.holdOffResets();
      // The check took a while. A password that was reset meanwhile must open no session.
      if ((await this.users.findByEmail(user.email))?.passwordHash !== passwordHash) {
        throw new UnauthorizedException(WRONG_CREDENTIALS);
      }
      return this.open(user);
    });
  }

  async contentToken(credentials: CredentialsDto, guess: Guess): Promise<ContentTokenDto> {
    const { user } = await this.accountWith(credentials, guess);
    const token = this.accessTokens.issue(user.id, ['content']);
    return { token, expires_in: this.accessTokens.lifetimeSeconds };
  }

  async open(user: UserDto): Promise<SessionDto> {
    const token = this.accessTokens.issue(user.id, ['admin', 'content']);
    return { user, token, refresh_token: await this.refreshTokens.issue(user.id) };
  }

  refresh(refreshToken: string): Promise<SessionDto> {
    return this.database.transaction(async () => {
      await this.refreshTokens.holdOffResets();
      const userId = await this.refreshTokens.spend(refreshToken);
      const user = userId ? await this.users.find(userId) : undefined;
      if (!user) throw new UnauthorizedException('the refresh token is unknown, spent or expired');
      await this.authenticator.activeTenant(user.tenant_id);
      return this.open(user);
    });
  }

  async signOut(refreshToken: string): Promise<void> {
    await this.refreshTokens.spend(refreshToken);
  }

  async me(context: CallerContext): Promise<UserDto> {
    const user = await this.users.find(context.userId);
    if (!user) throw new UnauthorizedException('this account no longer exists');
    return user;
  }

  private async accountWith({ email, password }: CredentialsDto, guess: Guess): Promise<Account> {
    const account = await this.users.findByEmail(email);
    const hash = account?.passwordHash;
    // Guesses count against one password, so a reset lets its owner in at once.
    const matches = await guess(`${emailKey(email)} ${hash ?? ''}`, () =>
      verifyPassword(password, hash),
    );
    if (!account || !matches) throw new UnauthorizedException(WRONG_CREDENTIALS);
    await this.authenticator.activeTenant(account.user.tenant_id);
    return account;
  }
}
