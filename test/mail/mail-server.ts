import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { expect } from '@jest/globals';
import { SMTPServer } from 'smtp-server';
import { freePort } from '../support/network.js';
import { eventually } from '../support/waiting.js';

export const PUBLIC_URL = 'https://cms.example.com';

export interface Received {
  to: string[];
  /** Unfolded, one a line. */
  headers: string[];
  body: string;
  messageId: string;
  token: string;
}

/** A real SMTP server on loopback, which wants a password and knows no user `unknown`. */
export class MailServer {
  readonly received: Received[] = [];
  private server?: SMTPServer;

  private constructor(private readonly port: number) {}

  static async start() {
    const mail = new MailServer(await freePort());
    await mail.listen();
    return mail;
  }

  get env() {
    const SMTP_URL = `smtp://cms:p%40ss@127.0.0.1:${this.port}`;
    return { SMTP_URL, MAIL_FROM: 'Example <cms@example.com>', PUBLIC_URL };
  }

  async listen() {
    this.server = new SMTPServer({
      disabledCommands: ['STARTTLS'],
      allowInsecureAuth: true,
      disableReverseLookup: true,
      closeTimeout: 100,
      onAuth: ({ password }, _session, done) =>
        password === 'p@ss' ? done(null, { user: 'cms' }) : done(new Error('Wrong password')),
      onRcptTo: ({ address }, _session, done) =>
        done(address.startsWith('unknown@') ? new Error('No such user') : undefined),
      onData: (stream, { envelope }, done) =>
        void text(stream).then((raw) => {
          this.received.push({ to: envelope.rcptTo.map(({ address }) => address), ...parse(raw) });
          done();
        }),
    });
    // A killed client resets its connection.
    this.server.on('error', () => undefined);
    await once(this.server.listen(this.port, '127.0.0.1'), 'listening');
  }

  stop() {
    return new Promise<void>((resolve) => this.server?.close(resolve));
  }

  to(address: string) {
    return this.received.filter(({ to }) => to.includes(address));
  }

  /** Waits until the address has had this many mails, and gives the last. */
  nth(address: string, count = 1) {
    return eventually(() => {
      expect(this.to(address)).toHaveLength(count);
      return this.to(address).at(-1)!;
    });
  }
}

function parse(raw: string) {
  const split = raw.indexOf('\r\n\r\n');
  const headers = raw
    .slice(0, split)
    .replace(/\r\n[ \t]/g, ' ')
    .split('\r\n');
  const body = raw
    .slice(split + 4)
    .replaceAll('=\r\n', '')
    .replaceAll('=3D', '=');
  const messageId = headers.find((line) => line.startsWith('Message-ID:'))!;
  return { headers, body, messageId, token: /#token=(\w+)/.exec(body)![1]! };
}
