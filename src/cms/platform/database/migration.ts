import { sql, type Kysely, type RawBuilder } from 'kysely';
import type { EngineName } from './engines/engine.js';

/** The column types whose spelling depends on the engine. */
export interface ColumnTypes {
  /** Text that sorts by its bytes, whatever the database's locale: ids, times and names. */
  readonly key: RawBuilder<unknown>;
  readonly bytes: RawBuilder<unknown>;
  /** Written and read as JSON text. */
  readonly json: RawBuilder<unknown>;
}

export interface MigrationTools {
  readonly db: Kysely<unknown>;
  readonly engine: EngineName;
  readonly types: ColumnTypes;
  /** Says how far a long migration has come. Call it often: it prints one line a second at most. */
  readonly progress: (text: string) => void;
}

/** One step of the schema. Once released, neither its name nor its effect may change. */
export interface Migration {
  readonly name: string;
  up(tools: MigrationTools): Promise<void>;
}

export const COLUMN_TYPES: Record<EngineName, ColumnTypes> = {
  sqlite: { key: sql`text`, bytes: sql`blob`, json: sql`text` },
  postgres: { key: sql`text collate "C"`, bytes: sql`bytea`, json: sql`jsonb` },
};
