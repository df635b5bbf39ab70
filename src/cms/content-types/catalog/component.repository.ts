import { Injectable } from '@nestjs/common';
import { Database } from '../../platform/database/database.js';
import { linkComponents, type SavedComponent } from '../content-type.model.js';

interface ComponentRow {
  id: string;
  tenant_id: string;
  name: string;
  /** JSON: a {@link StoredComponent}. */
  definition: string;
  created_at: string;
  updated_at: string;
}

declare module '../../platform/database/tables.js' {
  interface Tables {
    components: ComponentRow;
  }
}

const FORMAT = 1;

interface StoredComponent {
  format: number;
  definition: Omit<SavedComponent, 'id' | 'tenantId' | 'createdAt' | 'updatedAt'>;
}

/** Entries are never read or written from these rows: each type holds a copy of those that it uses. */
@Injectable()
export class ComponentRepository {
  constructor(private readonly database: Database) {}

  async list(tenantId: string): Promise<SavedComponent[]> {
    const all = this.database.query.selectFrom('components').selectAll().orderBy('name');
    const rows = await all.where('tenant_id', '=', tenantId).execute();
    const components = rows.map((row) => ({
      ...(JSON.parse(row.definition) as StoredComponent).definition,
      id: row.id,
      tenantId,
      createdAt: row.created_at,
      updatedAt: row.updated_at,
    }));
    return [...linkComponents(components).values()];
  }

  async save({ id, tenantId, createdAt, updatedAt, ...definition }: SavedComponent): Promise<void> {
    const stored: StoredComponent = { format: FORMAT, definition };
    const changes = { definition: JSON.stringify(stored), updated_at: updatedAt };
    await this.database.query
      .insertInto('components')
      .values({ id, tenant_id: tenantId, name: definition.name, created_at: createdAt, ...changes })
      .onConflict((conflict) => conflict.column('id').doUpdateSet(changes))
      .execute();
  }

  async delete({ id }: SavedComponent): Promise<void> {
    await this.database.query.deleteFrom('components').where('id', '=', id).execute();
  }
}
