import { setTimeout as sleep } from 'node:timers/promises';
import { ConflictException, Injectable, NotFoundException } from '@nestjs/common';
import type { OnModuleInit } from '@nestjs/common';
import type { Request, Response } from 'express';
import { Mailer } from '../../mail/mailer.js';
import type { CallerContext } from '../../platform/context/caller-context.js';
import { assertMayGrant, hasRole, ROLES } from '../../platform/context/roles.js';
import { Database } from '../../platform/database/database.js';
import { ValidationFailed } from '../../platform/errors/validation-failed.js';
import { changesOf, WriteEvents } from '../../platform/events/write-events.js';
import { clientAddress } from '../../platform/http/client-address.js';
import { hashToken } from '../../platform/secrets/tokens.js';
import { tooMany, type Counter } from '../../rate-limit/counter.js';
import { Counters } from '../../rate-limit/counters.js';
import { AccessRulesRepository } from '../../roles/rules.repository.js';
import { hashPassword } from '../../users/passwords.js';
import type { UserDto } from '../../users/user.dto.js';
import { aboutUser } from '../../users/user.events.js';
import { emailKey, UsersRepository } from '../../users/users.repository.js';
import { changeable, EMAIL_TAKEN } from '../../users/users.service.js';
import { Authenticator } from '../authenticator.js';
import { PasswordsService } from '../passwords.service.js';
import { LinkSender } from './link-sender.js';
import type { InvitationDto, InviteDto, ResetLinkDto } from './links.dto.js';
import type { ResetPasswordDto, SentInvitationDto } from './links.dto.js';
import { PasswordLinksRepository, type LinkRow } from './links.repository.js';

declare module '../../platform/events/write-events.js' {
  interface Writes {
    'invitation.create': object;
    'invitation.delete': object;
    /** An admin has had a reset link made. */
    'user.send_reset_link': { user: UserDto };
  }
}

/** Longer than the work takes, so that what little differs between two addresses doesn't show. */
const FORGOT_MS = 250;
const FORGOT_PER_CLIENT = { limit: 10, windowSeconds: 900, durable: true };
const FORGOT_PER_EMAIL = { limit: 3, windowSeconds: 900, durable: true };

const notValid = (): Error =>
  ValidationFailed.of(
    'token',
    'invalid_value',
    'token is not valid: the link has been used, replaced by a newer one, or has expired',
  );

/** Invitations and password resets. */
@Injectable()
export class PasswordLinksService implements OnModuleInit {
  private readonly byClient: Counter;
  private readonly byEmail: Counter;

  constructor(
    private readonly database: Database,
    private readonly links: PasswordLinksRepository,
    private readonly sender: LinkSender,
    private readonly mailer: Mailer,
    private readonly users: UsersRepository,
    private readonly rules: AccessRulesRepository,
    private readonly passwords: PasswordsService,
    private readonly authenticator: Authenticator,
    private readonly events: WriteEvents,
    counters: Counters,
  ) {
    this.byClient = counters.create('forgot-address', FORGOT_PER_CLIENT);
    this.byEmail = counters.create('forgot-account', FORGOT_PER_EMAIL);
  }

  onModuleInit(): void {
    // Otherwise an invitation would work again once its user is deleted, and an admin who was
    // shown a reset link could take over an account that has since become a super admin's.
    this.events.on(['user.create', 'user.update'], ({ user }) =>
      this.links.deleteFor(user.tenant_id, emailKey(user.email)),
    );
    // An admin who loses a role could else get it back through a link that they had kept.
    this.events.on(['user.update'], async ({ before, user }) => {
      if (ROLES.some((role) => hasRole(before, role) && !hasRole(user, role)))
        await this.links.deleteIssuedBy(user.id);
    });
  }

  async invite(context: CallerContext, { email, roles }: InviteDto): Promise<SentInvitationDto> {
    const { tenantId } = context;
    assertMayGrant(context, roles);
    await this.rules.assertRolesExist(tenantId, roles);
    if (await this.users.findByEmail(email)) throw new ConflictException(EMAIL_TAKEN);
    return this.database.transaction(async () => {
      const { row, link } = await this.sender.issue({
        tenant_id: tenantId,
        user_id: null,
        issued_by: context.userId,
        email,
        roles,
      });
      const subject = {
        ids: [row.id],
        names: [email],
        changes: changesOf(['roles'], undefined, { roles }),
      };
      await this.events.emit({ action: 'invitation.create', actor: context, ...subject });
      return Object.assign(toInvitation(row), { link });
    });
  }

  async invitations({ tenantId }: CallerContext): Promise<InvitationDto[]> {
    return (await this.links.invitations(tenantId)).map(toInvitation);
  }

  cancel(context: CallerContext, id: string): Promise<void> {
    return this.database.transaction(async () => {
      const row = await this.links.find(id);
      if (row?.tenant_id !== context.tenantId || row.user_id || !(await this.links.delete(id))) {
        throw new NotFoundException('invitation not found');
      }
      await this.events.emit({
        action: 'invitation.delete',
        actor: context,
        ids: [id],
        names: [row.email],
      });
    });
  }

  resetLinkFor(context: CallerContext, id: string): Promise<ResetLinkDto> {
    return this.database.transaction(async () => {
      const { user } = changeable(context, await this.users.lock(id));
      const { row, link } = await this.issueReset(user, context.userId);
      await this.events.emit({
        action: 'user.send_reset_link',
        actor: context,
        ...aboutUser(user),
      });
      return { link, expires_at: row.expires_at };
    });
  }

  /** Nothing in its outcome or its time tells whether the address has an account. */
  async forgot(email: string, request: Request): Promise<void> {
    const usage = await this.byClient.count(clientAddress(request));
    if (!usage.allowed) throw tooMany('requests for a reset', request.res as Response, usage);
    const timeIsUp = sleep(FORGOT_MS);
    // Past this limit the last link stays good, so a stranger can't keep its owner out.
    const { allowed } = await this.byEmail.count(hashToken(emailKey(email)));
    if (allowed && this.mailer.isOn) {
      const account = await this.users.findByEmail(email);
      await this.database.transaction<unknown>(() =>
        account ? this.issueReset(account.user, null) : this.sender.issueNothing(),
      );
    }
    await timeIsUp;
  }

  /** Spends a link: it sets the user's password or, for an invitation, makes the user. */
  async redeem({ token, password }: ResetPasswordDto): Promise<UserDto> {
    const row = await this.links.findValid(token);
    if (!row) throw notValid();
    await this.authenticator.activeTenant(row.tenant_id);
    const passwordHash = await hashPassword(password, row.tenant_id);
    return this.database.transaction(async () => {
      // The user is locked before the link, as in every other change of a password.
      const account = row.user_id ? await this.users.lock(row.user_id) : undefined;
      if (!(await this.links.delete(row.id))) throw notValid();
      if (!account) return this.accept(row, passwordHash);
      await this.passwords.resetByOwner(account, passwordHash);
      return account.user;
    });
  }

  private issueReset(
    { id, tenant_id, email }: UserDto,
    issued_by: string | null,
  ): ReturnType<LinkSender['issue']> {
    return this.sender.issue({ tenant_id, user_id: id, issued_by, email });
  }

  private async accept(row: LinkRow, passwordHash: string): Promise<UserDto> {
    const { email, roles } = toInvitation(row);
    if (await this.users.findByEmail(email)) throw new ConflictException(EMAIL_TAKEN);
    const user = await this.users.insert({ tenantId: row.tenant_id, email, passwordHash, roles });
    const actor = { tenantId: row.tenant_id, userId: user.id, name: email };
    const changes = changesOf(['roles'], undefined, user);
    await this.events.emit({ action: 'user.create', actor, ...aboutUser(user), changes });
    return user;
  }
}

function toInvitation({ id, email, roles, expires_at, created_at }: LinkRow): InvitationDto {
  return { id, email, roles: JSON.parse(roles) as string[], expires_at, created_at };
}
