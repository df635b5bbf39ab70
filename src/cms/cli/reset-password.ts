import { createInterface } from 'node:readline';
import { buffer } from 'node:stream/consumers';
import { validateSync } from 'class-validator';
import { decode } from 'whatwg-encoding';
import { AuditRecorder } from '../audit/audit.recorder.js';
import { PasswordLinksRepository } from '../auth/links/links.repository.js';
import { PasswordsService } from '../auth/passwords.service.js';
import { RefreshTokensRepository } from '../auth/refresh-tokens.repository.js';
import type { Config } from '../platform/config/config.js';
import { isEnabled } from '../platform/config/features.js';
import { openDatabase } from '../platform/database/database.module.js';
import { WriteEvents } from '../platform/events/write-events.js';
import { NewPasswordDto, type UserDto } from '../users/user.dto.js';
import { UsersRepository } from '../users/users.repository.js';

const NO_PASSWORD = 'No password was given, so nothing has changed.';

/** Sets a password with access to the database alone. Servers may go on running. */
export async function resetPassword(config: Config, email: string | undefined): Promise<string> {
  const database = await openDatabase(config);
  try {
    const users = new UsersRepository(database);
    const user = await choose(users, email);
    const password = await (process.stdin.isTTY
      ? askTwice(`New password for ${user.email}: `)
      : readPiped());
    assertAcceptable(password);

    const events = new WriteEvents();
    if (isEnabled('audit', config.get('LYEVE_PLUGINS'))) {
      const recorder = new AuditRecorder(database);
      events.onAny((event) => recorder.record(event));
    }
    const links = new PasswordLinksRepository(database);
    const refreshTokens = new RefreshTokensRepository(database);
    const passwords = new PasswordsService(database, users, refreshTokens, links, events);
    await passwords.resetOnCommandLine(user.id, password);
    return `${user.email} has a new password, and their sessions have ended.`;
  } finally {
    await database.close();
  }
}

/** Without an email, the only super admin. */
async function choose(users: UsersRepository, email: string | undefined): Promise<UserDto> {
  const named = email === undefined ? undefined : await users.findByEmail(email);
  if (named) return named.user;

  const superAdmins = await users.superAdmins();
  const [first, second] = superAdmins;
  if (!first) {
    throw new Error('There is no user yet. Start the server, and use the setup token it prints.');
  }
  const emails = superAdmins.map((each) => each.email).join(', ');
  if (email !== undefined)
    throw new Error(`No user has that email. The super admins are: ${emails}`);
  if (second) throw new Error(`There are several super admins. Name one of: ${emails}`);
  return first;
}

/** By the rules for a new user's password. */
function assertAcceptable(password: string): void {
  const [fault] = validateSync(Object.assign(new NewPasswordDto(), { password }));
  if (fault) throw new Error(`The ${Object.values(fault.constraints ?? {}).join(', and the ')}.`);
}

/** Takes the first line of a pipe or a file. */
async function readPiped(): Promise<string> {
  const [line] = decode(await buffer(process.stdin), 'UTF-8').split(/[\r\n]/, 1);
  if (!line) throw new Error(NO_PASSWORD);
  return line;
}

/** Asks twice on a terminal, and shows nothing that is typed. */
async function askTwice(prompt: string): Promise<string> {
  // With no output to write to, readline echoes nothing.
  const input = createInterface({ input: process.stdin, terminal: true, historySize: 0 });
  const lines: AsyncIterator<string, undefined> = input[Symbol.asyncIterator]();
  const ask = async (question: string): Promise<string> => {
    process.stderr.write(question);
    const { value } = await lines.next();
    process.stderr.write('\n');
    if (value === undefined) throw new Error(NO_PASSWORD);
    return value;
  };

  try {
    const password = await ask(prompt);
    if (password === (await ask('The same again: '))) return password;
    throw new Error('The two passwords differ, so nothing has changed.');
  } finally {
    input.close();
  }
}
