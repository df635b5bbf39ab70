import { Injectable } from '@nestjs/common';
import { Database } from '../database/database.js';
import { randomToken } from './tokens.js';

declare module '../database/tables.js' {
  interface Tables {
    secrets: { name: string; value: string };
  }
}

type SecretName = 'jwt' | 'idempotency' | 'setup';

/** Secrets that are made once for an install and kept in its database. */
@Injectable()
export class InstallSecrets {
  constructor(private readonly database: Database) {}

  /** Replicas that start together agree, because the first insert wins and all read it back. */
  async get(name: SecretName): Promise<string> {
    const { query } = this.database;
    const select = query.selectFrom('secrets').select('value').where('name', '=', name);
    const known = await select.executeTakeFirst();
    if (known) return known.value;

    await query
      .insertInto('secrets')
      .values({ name, value: randomToken() })
      .onConflict((conflict) => conflict.doNothing())
      .execute();
    return (await select.executeTakeFirstOrThrow()).value;
  }
}
