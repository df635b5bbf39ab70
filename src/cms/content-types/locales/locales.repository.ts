import { Injectable } from '@nestjs/common';
import { Database } from '../../platform/database/database.js';
import { FIRST_SETTINGS, type LocaleSettings } from './locale-settings.js';

declare module '../../platform/database/tables.js' {
  interface Tables {
    locale_settings: { tenant_id: string; version: number; settings: string };
  }
}

export interface SavedLocales {
  settings: LocaleSettings;
  version: number;
}

/** Requests for entries never come here: each content type holds a copy of the settings. */
@Injectable()
export class LocalesRepository {
  constructor(private readonly database: Database) {}

  async find(tenantId: string): Promise<SavedLocales> {
    const all = this.database.query.selectFrom('locale_settings').selectAll();
    const row = await all.where('tenant_id', '=', tenantId).executeTakeFirst();
    if (!row) return { settings: FIRST_SETTINGS, version: 1 };
    return { settings: JSON.parse(row.settings) as LocaleSettings, version: row.version };
  }

  async save(tenantId: string, { settings, version }: SavedLocales): Promise<void> {
    const row = { settings: JSON.stringify(settings), version };
    await this.database.query
      .insertInto('locale_settings')
      .values({ tenant_id: tenantId, ...row })
      .onConflict((conflict) => conflict.column('tenant_id').doUpdateSet(row))
      .execute();
  }
}
