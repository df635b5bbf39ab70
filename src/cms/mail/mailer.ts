import { Injectable } from '@nestjs/common';
import type { Transporter } from 'nodemailer';
import { PermanentError } from '../../idempotency/index.js';
import { Config } from '../platform/config/config.js';
import { BootError, messageOf } from '../platform/errors/boot.error.js';

/** Nothing in it can end the address, or name a second one. */
export const PLAIN_ADDRESS = /^[^\s\p{C}"(),:;<>@[\\\]]+@[^\s\p{C}"(),:;<>@[\\\]]+$/u;

/** A plain-text mail, so that no name in it can be markup. */
export interface Mail {
  /** The same for every attempt. It makes the `Message-ID`, by which inboxes drop a repeat. */
  readonly id: string;
  readonly to: string;
  readonly subject: string;
  readonly text: string;
}

const TIMEOUT_MS = '30000';
const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;

/** Sends mail through `SMTP_URL`. Call it from an outbox handler, which tries again if it throws. */
@Injectable()
export class Mailer {
  readonly isOn: boolean;
  private transport?: Promise<Transporter>;

  constructor(private readonly config: Config) {
    this.isOn = config.get('SMTP_URL') !== null;
    const missing = (['MAIL_FROM', 'PUBLIC_URL'] as const).filter((name) => !config.get(name));
    if (this.isOn && missing.length > 0) {
      throw new BootError(missing.map((name) => `${name} must be set, since SMTP_URL is`));
    }
  }

  /** The address of a console page. Without `PUBLIC_URL` it is a path: a request's `Host` is never used. */
  linkTo(path: string): string {
    return (this.config.get('PUBLIC_URL') ?? '').replace(/\/$/, '') + path;
  }

  async send({ id, to, subject, text }: Mail): Promise<void> {
    const [url, from] = [this.config.get('SMTP_URL'), this.config.get('MAIL_FROM')];
    if (!url || !from) throw new Error('SMTP_URL is not set on this replica');
    if (!PLAIN_ADDRESS.test(to)) throw new PermanentError('mail is not sent to a quoted address');
    const transport = await (this.transport ??= openTransport(url));
    const messageId = `<${id}@${new URL(this.linkTo('/')).hostname}>`;
    const headers = { 'Auto-Submitted': 'auto-generated' };
    try {
      await transport.sendMail({
        from,
        to: { name: '', address: to },
        subject,
        text,
        messageId,
        headers,
      });
    } catch (error) {
      const { command, responseCode = 0 } = error as { command?: string; responseCode?: number };
      // Other refusals, such as that of a wrong password, end when the operator mends their cause.
      const isUnknownRecipient = command === 'RCPT TO' && responseCode >= 500;
      throw isUnknownRecipient ? new PermanentError(messageOf(error)) : error;
    }
  }
}

/** The URL's own query wins over these defaults. */
async function openTransport(given: string): Promise<Transporter> {
  const url = new URL(given);
  const defaults = {
    connectionTimeout: TIMEOUT_MS,
    socketTimeout: TIMEOUT_MS,
    // Otherwise whoever is in between could strip STARTTLS, and read the password.
    requireTLS: String(url.password !== '' && !LOOPBACK.test(url.hostname)),
  };
  for (const [name, value] of Object.entries(defaults)) {
    if (!url.searchParams.has(name)) url.searchParams.set(name, value);
  }
  const { createTransport } = await import('nodemailer');
  return createTransport(url.href);
}
