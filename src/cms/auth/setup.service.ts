import { ConflictException, Injectable, UnauthorizedException } from '@nestjs/common';
import { Config } from '../platform/config/config.js';
import { Database } from '../platform/database/database.js';
import { changesOf, WriteEvents } from '../platform/events/write-events.js';
import { InstallSecrets } from '../platform/secrets/install-secrets.js';
import { sameToken } from '../platform/secrets/tokens.js';
import type { Guess } from '../rate-limit/guess-limit.js';
import { TenantsRepository } from '../tenants/tenants.repository.js';
import { hashPassword } from '../users/passwords.js';
import { NO_REVOCATIONS } from '../users/revocations.js';
import type { NewCredentialsDto } from '../users/user.dto.js';
import { aboutUser } from '../users/user.events.js';
import { UsersRepository } from '../users/users.repository.js';
import type { SessionDto, SetupStatusDto } from './auth.dto.js';
import { SessionsService } from './sessions.service.js';

/** Makes the first tenant and the first super admin. */
@Injectable()
export class SetupService {
  constructor(
    private readonly config: Config,
    private readonly secrets: InstallSecrets,
    private readonly database: Database,
    private readonly tenants: TenantsRepository,
    private readonly users: UsersRepository,
    private readonly sessions: SessionsService,
    private readonly events: WriteEvents,
  ) {}

  async status(): Promise<SetupStatusDto> {
    const token_source = this.config.get('LYEVE_SETUP_TOKEN') ? 'env' : 'log';
    return { setup_required: await this.users.isEmpty(), token_source };
  }

  /** A generated token is kept in the database, so that every replica prints and takes the same. */
  async token(): Promise<string> {
    return this.config.get('LYEVE_SETUP_TOKEN') ?? this.secrets.get('setup');
  }

  async complete(
    { email, password }: NewCredentialsDto,
    token: string,
    guess: Guess,
  ): Promise<SessionDto> {
    await this.assertNotDone();
    const expected = await this.token();
    if (!(await guess('setup', () => sameToken(token, expected)))) {
      throw new UnauthorizedException('the setup token is missing or wrong');
    }
    const passwordHash = await hashPassword(password);

    return this.database.transaction(async () => {
      await this.database.lock('setup');
      await this.assertNotDone();
      const { id: tenantId } = await this.tenants.insert({ slug: 'default', name: 'Default' });
      const user = await this.users.insert({
        tenantId,
        email,
        passwordHash,
        roles: ['super_admin'],
      });
      const actor = { tenantId, userId: user.id, name: email };
      const changes = changesOf(['roles'], undefined, user);
      await this.events.emit({ action: 'setup.complete', actor, ...aboutUser(user), changes });
      return this.sessions.open({ user, passwordHash, revocations: NO_REVOCATIONS });
    });
  }

  private async assertNotDone(): Promise<void> {
    if (!(await this.users.isEmpty())) throw new ConflictException('setup is already done');
  }
}
