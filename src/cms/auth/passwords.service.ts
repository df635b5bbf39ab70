import { ForbiddenException, Injectable, NotFoundException } from '@nestjs/common';
import { atHome, type CallerContext } from '../platform/context/caller-context.js';
import { Database } from '../platform/database/database.js';
import { WriteEvents, type Actor } from '../platform/events/write-events.js';
import type { Guess } from '../rate-limit/guess-limit.js';
import { hashPassword, verifyPassword } from '../users/passwords.js';
import { revokeAll } from '../users/revocations.js';
import { aboutUser } from '../users/user.events.js';
import { UsersRepository, type Account, emailKey } from '../users/users.repository.js';
import { changeable } from '../users/users.service.js';
import type { ChangePasswordDto, CredentialsDto } from './auth.dto.js';
import { PasswordLinksRepository } from './links/links.repository.js';
import { RefreshTokensRepository } from './refresh-tokens.repository.js';

/** A new password ends a user's reset link, and all their sessions but the one that set it. */
@Injectable()
export class PasswordsService {
  constructor(
    private readonly database: Database,
    private readonly users: UsersRepository,
    private readonly refreshTokens: RefreshTokensRepository,
    private readonly links: PasswordLinksRepository,
    private readonly events: WriteEvents,
  ) {}

  async change(context: CallerContext, body: ChangePasswordDto, guess: Guess): Promise<void> {
    const current = { email: context.name, password: body.current_password };
    const checked = (await this.users.findByEmail(current.email))?.passwordHash;
    if (!(await guessPassword(guess, current, checked))) throw wrongPassword();
    const passwordHash = await hashPassword(body.password, context.homeTenantId);

    await this.database.transaction(async () => {
      const account = await this.users.lock(context.userId);
      // A reset that came meanwhile must not be undone by whoever knew the old password.
      if (!account || account.passwordHash !== checked) throw wrongPassword();
      await this.replace(account, passwordHash, context.sessionId);
      const actor = atHome(context);
      await this.events.emit({ action: 'user.change_password', actor, ...aboutUser(account.user) });
    });
  }

  async resetByAdmin(context: CallerContext, id: string, password: string): Promise<void> {
    const passwordHash = await hashPassword(password, context.tenantId);
    await this.database.transaction(async () => {
      const account = changeable(context, await this.users.lock(id));
      await this.replace(
        account,
        passwordHash,
        id === context.userId ? context.sessionId : undefined,
      );
      await this.recordReset(context, account);
    });
  }

  async resetOnCommandLine(id: string, password: string): Promise<void> {
    const passwordHash = await hashPassword(password);
    await this.database.transaction(async () => {
      const account = await this.users.lock(id);
      if (!account) throw new NotFoundException('That user has just been deleted.');
      await this.replace(account, passwordHash);
      const actor = { tenantId: account.user.tenant_id, userId: id, name: 'Command line' };
      await this.recordReset(actor, account);
    });
  }

  /** For a transaction that has locked the account and spent a reset link. */
  async resetByOwner(account: Account, passwordHash: string): Promise<void> {
    const { id: userId, tenant_id: tenantId, email: name } = account.user;
    await this.replace(account, passwordHash);
    await this.recordReset({ tenantId, userId, name }, account);
  }

  private async replace(account: Account, passwordHash: string, spared?: string): Promise<void> {
    const { id, tenant_id, email } = account.user;
    await this.links.deleteFor(tenant_id, emailKey(email));
    await this.users.setPassword(id, passwordHash);
    await this.users.setRevocations(id, revokeAll(account.revocations, spared));
    await this.refreshTokens.spendAllOf(id, spared);
  }

  private recordReset(actor: Actor, { user }: Account): Promise<void> {
    return this.events.emit({ action: 'user.reset_password', actor, ...aboutUser(user) });
  }
}

/** A 401 would tell the client that its token is at fault, so this is a 403. */
function wrongPassword(): Error {
  return new ForbiddenException('current_password is wrong');
}

/** Wrong guesses count against one password, on whichever route, so a reset lets its owner in at once. */
export function guessPassword(
  guess: Guess,
  { email, password }: CredentialsDto,
  hash: string | undefined,
): Promise<boolean> {
  return guess(`${emailKey(email)} ${hash ?? ''}`, () => verifyPassword(password, hash));
}
