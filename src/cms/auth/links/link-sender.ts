import { Injectable } from '@nestjs/common';
import { Outbox, OutboxHandler, type OutboxMessage } from '../../../idempotency/index.js';
import { Mailer, type Mail } from '../../mail/mailer.js';
import { newId, now } from '../../platform/database/tables.js';
import { Sealer } from '../../platform/secrets/sealer.js';
import { hashToken, randomToken } from '../../platform/secrets/tokens.js';
import { TenantsRepository } from '../../tenants/tenants.repository.js';
import { emailKey } from '../../users/users.repository.js';
import { PasswordLinksRepository, type LinkRow } from './links.repository.js';

const TOPIC = 'mail.password-link';
/** With the outbox's waits of up to an hour, about three days. */
const ATTEMPTS = 100;
const HOUR_MS = 3_600_000;
const INVITATION_DAYS = 7;

interface LinkMessage {
  readonly v: 1;
  readonly id: string;
  /** Sealed. The message is deleted once it is sent, which leaves only the hash. */
  readonly token: string;
}

export interface Recipient extends Pick<LinkRow, 'tenant_id' | 'user_id' | 'issued_by' | 'email'> {
  readonly roles?: readonly string[];
}

/**
 * Makes the links of invitations and resets, and mails them. A link and its message commit together,
 * and every attempt sends the same link, so a crash neither loses a mail nor makes a second link.
 */
@Injectable()
export class LinkSender {
  constructor(
    private readonly links: PasswordLinksRepository,
    private readonly tenants: TenantsRepository,
    private readonly outbox: Outbox,
    private readonly mailer: Mailer,
    private readonly sealer: Sealer,
  ) {}

  /** Call it in a transaction. It gives the `link` only if no mail will. */
  async issue({ roles = [], ...to }: Recipient): Promise<{ row: LinkRow; link: string | null }> {
    const token = randomToken();
    const row: LinkRow = {
      ...to,
      id: newId(),
      email_key: emailKey(to.email),
      roles: JSON.stringify(roles),
      token_hash: hashToken(token),
      expires_at: expiryOf(to),
      created_at: now(),
    };
    await this.links.replace(row);
    if (!this.mailer.isOn) return { row, link: this.linkFor(row, token) };
    await this.enqueue(row.id, token, row.tenant_id);
    return { row, link: null };
  }

  /** Commits a message that sends nothing, so that an unknown address takes as long as a known one. */
  issueNothing(): Promise<void> {
    return this.enqueue(newId(), randomToken());
  }

  @OutboxHandler(TOPIC, { attempts: ATTEMPTS, concurrency: 2 })
  async send({ payload: { id, token: sealed } }: OutboxMessage<LinkMessage>): Promise<void> {
    const row = await this.links.find(id);
    // The link has been used, replaced or cancelled.
    if (!row) return;
    const token = this.sealer.open(sealed, id);
    if (!token) throw new Error('its link was sealed with a secret that IDEMPOTENCY_SECRETS lacks');
    // The link's time runs from its sending, so it is still good after the mail server was away.
    await this.links.extend(id, expiryOf(row));
    const tenant = await this.tenants.find(row.tenant_id);
    const link = this.linkFor(row, token);
    const content = row.user_id ? resetMail(link) : invitationMail(link, tenant?.name ?? '');
    await this.mailer.send({ id, to: row.email, ...content });
  }

  private async enqueue(id: string, token: string, tenantId?: string): Promise<void> {
    const message: LinkMessage = { v: 1, id, token: this.sealer.seal(token, id) };
    await this.outbox.add(TOPIC, message, { tenantId });
  }

  /** A browser sends no fragment, so the token reaches no log and no `Referer`. */
  private linkFor({ user_id }: LinkRow, token: string): string {
    return this.mailer.linkTo(`/sign-in/${user_id ? 'reset' : 'accept'}#token=${token}`);
  }
}

function expiryOf({ user_id }: Pick<LinkRow, 'user_id'>): string {
  return new Date(Date.now() + (user_id ? HOUR_MS : INVITATION_DAYS * 24 * HOUR_MS)).toISOString();
}

type Content = Pick<Mail, 'subject' | 'text'>;

const paragraphs = (...texts: string[]): string => `${texts.join('\n\n')}\n`;

function invitationMail(link: string, tenantName: string): Content {
  const name = tenantName.replace(/[\s\p{C}]+/gu, ' ').trim();
  return {
    subject: `You are invited to ${name} on Onceward`,
    text: paragraphs(
      `You are invited to work on the content of ${name}. To accept, choose a password:`,
      link,
      `The link works once, within ${INVITATION_DAYS} days.`,
    ),
  };
}

function resetMail(link: string): Content {
  return {
    subject: 'Choose a new password for Onceward',
    text: paragraphs(
      'Somebody asked to reset the password of your Onceward account. To choose a new one:',
      link,
      'The link works once, within an hour. If you ignore it, your password stays as it is.',
    ),
  };
}
