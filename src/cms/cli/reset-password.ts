import { validateSync } from 'class-validator';
import { AuditRepository } from '../audit/audit.repository.js';
import { RefreshTokensRepository } from '../auth/refresh-tokens.repository.js';
import type { Config } from '../platform/config/config.js';
import { isEnabled } from '../platform/config/features.js';
import { openDatabase } from '../platform/database/database.module.js';
import { hashPassword } from '../users/passwords.js';
import { NewCredentialsDto, type UserDto } from '../users/user.dto.js';
import { emailKey, UsersRepository } from '../users/users.repository.js';
import { readPassword } from './read-password.js';

/** For whoever holds the database, but has lost the way in. Servers may go on running. */
export async function resetPassword(config: Config, email: string | undefined): Promise<string> {
  const database = await openDatabase(config);
  try {
    const users = new UsersRepository(database);
    const user = choose(await users.superAdmins(), email);
    const password = await readPassword(`New password for ${user.email}: `);
    assertAcceptable(password);
    const passwordHash = await hashPassword(password);

    await database.transaction(async () => {
      await new RefreshTokensRepository(database).spendAllOf(user.id);
      await users.setPassword(user.id, passwordHash);
      if (isEnabled('audit', config.get('LYEVE_PLUGINS'))) {
        const actor = { tenantId: user.tenant_id, userId: user.id };
        await new AuditRepository(database).record({
          action: 'user.reset_password',
          actor,
          ids: [user.id],
          user,
        });
      }
    });
    return `${user.email} has a new password, and their refresh tokens no longer work.`;
  } finally {
    await database.close();
  }
}

function choose(superAdmins: UserDto[], email: string | undefined): UserDto {
  if (superAdmins.length === 0) {
    throw new Error('There is no user yet. Start the server, and use the setup token it prints.');
  }
  const [user, another] = superAdmins.filter(
    (each) => email === undefined || emailKey(each.email) === emailKey(email),
  );
  if (user && !another) return user;
  const problem = user ? 'There are several super admins' : 'No super admin has that email';
  throw new Error(`${problem}. Name one of: ${superAdmins.map((each) => each.email).join(', ')}`);
}

/** By the rules for a new user's password. */
function assertAcceptable(password: string): void {
  const credentials = Object.assign(new NewCredentialsDto(), { password });
  const [fault] = validateSync(credentials, { skipMissingProperties: true });
  if (fault) throw new Error(`The ${Object.values(fault.constraints ?? {}).join(', and the ')}.`);
}
