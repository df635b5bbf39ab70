import { Injectable } from '@nestjs/common';
import { ServerLogger } from '../platform/logging/server-logger.js';
import { SetupService } from './setup.service.js';

const EXAMPLE = JSON.stringify({ email: 'you@example.com', password: 'choose-a-long-password' });

/** Tells whoever starts a new install what to do next. */
@Injectable()
export class SetupNotice {
  constructor(
    private readonly setup: SetupService,
    private readonly logger: ServerLogger,
  ) {}

  /**
   * Gives a function that prints the notice, or nothing once setup is done. The look-ups come
   * first, so that the token is in the log by the time that a probe is answered.
   */
  async prepare(): Promise<((adminUrl: string) => void) | undefined> {
    const { setup_required, token_source } = await this.setup.status();
    if (!setup_required) return undefined;
    const token = token_source === 'log' ? await this.setup.token() : undefined;

    return (adminUrl) => {
      // At any LOG_LEVEL: without this line nobody can get in.
      const log = this.logger.pino.child({ context: 'Setup' }, { level: 'info' });
      log.info({ setup_token: token }, `No user exists yet. Open ${adminUrl}, or run this:`);
      log.info(
        `curl ${adminUrl}/api/admin/setup -H "X-Setup-Token: ${token ?? '$LYEVE_SETUP_TOKEN'}" ` +
          `-H 'Content-Type: application/json' -d '${EXAMPLE}'`,
      );
    };
  }
}
