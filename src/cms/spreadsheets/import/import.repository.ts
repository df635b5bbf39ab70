import { createReadStream } from 'node:fs';
import { Injectable } from '@nestjs/common';
import { Postponed } from '../../../idempotency/index.js';
import { Database } from '../../platform/database/database.js';
import type { Flag } from '../../platform/database/tables.js';
import type { ImportOptionsDto, ImportReportDto } from './import.dto.js';

/** Of `options` and `report`. */
const FORMAT = 1;
const CHUNK_BYTES = 2 ** 20;
const RETRY_MS = 1000;

interface ImportRow {
  id: string;
  tenant_id: string;
  user_id: string;
  schema_name: string;
  filename: string;
  format: number;
  revision: number;
  last_row: number;
  /** Whether it is queued or running. */
  is_active: Flag;
  created_at: string;
  options: string;
  report: string;
}

declare module '../../platform/database/tables.js' {
  interface Tables {
    imports: ImportRow;
    import_chunks: { import_id: string; position: number; bytes: Buffer };
  }
}

export interface ImportJob {
  readonly id: string;
  readonly tenantId: string;
  readonly userId: string;
  readonly typeName: string;
  readonly filename: string;
  readonly createdAt: string;
  readonly options: ImportOptionsDto;
  /** Grows with every save. */
  readonly revision: number;
  /** The rows up to this number are written. */
  readonly lastRow: number;
  readonly report: Readonly<ImportReportDto>;
}

export const hasEnded = ({ report: { state } }: ImportJob): boolean =>
  state === 'done' || state === 'refused';

/** Imports and their files. A file is in the database, so that any replica can go on with it. */
@Injectable()
export class ImportRepository {
  constructor(private readonly database: Database) {}

  /** Commits a megabyte at a time, apart from the request, so that no other writer waits for a large file. */
  add(job: ImportJob, path: string): Promise<void> {
    const { query } = this.database;
    return this.database.detached(async () => {
      await query
        .insertInto('imports')
        .values({
          id: job.id,
          tenant_id: job.tenantId,
          user_id: job.userId,
          schema_name: job.typeName,
          filename: job.filename,
          format: FORMAT,
          revision: job.revision,
          last_row: job.lastRow,
          is_active: 0,
          created_at: job.createdAt,
          options: JSON.stringify(job.options),
          report: JSON.stringify(job.report),
        })
        .execute();
      let position = 0;
      for await (const bytes of createReadStream(path, { highWaterMark: CHUNK_BYTES })) {
        const chunk = { import_id: job.id, position: position++, bytes: bytes as Buffer };
        await query.insertInto('import_chunks').values(chunk).execute();
      }
    });
  }

  /** If this fails too, the purge takes it. A commit that only seemed to fail has raised the revision. */
  removeOnRollback({ id, revision }: ImportJob): void {
    const { database } = this;
    const remove = database.query
      .deleteFrom('imports')
      .where('id', '=', id)
      .where('revision', '=', revision);
    database.ledger.afterEnd(
      (committed) => committed || database.detached(() => remove.execute()).catch(() => undefined),
    );
  }

  async find(tenantId: string, id: string): Promise<ImportJob | undefined> {
    const select = this.database.query.selectFrom('imports').selectAll().where('id', '=', id);
    const row = await select.where('tenant_id', '=', tenantId).executeTakeFirst();
    return (
      row && {
        id,
        tenantId,
        userId: row.user_id,
        typeName: row.schema_name,
        filename: row.filename,
        createdAt: row.created_at,
        options: JSON.parse(row.options) as ImportOptionsDto,
        revision: row.revision,
        lastRow: row.last_row,
        report: JSON.parse(row.report) as ImportReportDto,
      }
    );
  }

  async countActive(tenantId: string): Promise<number> {
    const select = this.database.query
      .selectFrom('imports')
      .select('id')
      .where('is_active', '=', 1);
    return (await select.where('tenant_id', '=', tenantId).execute()).length;
  }

  /**
   * Throws if another process has saved the import since `job` was read. That rolls back the rows
   * which were written in the same transaction, and so each row is written once.
   */
  async save(
    job: ImportJob,
    changes: Partial<ImportReportDto>,
    lastRow = job.lastRow,
  ): Promise<ImportJob> {
    const saved = {
      ...job,
      revision: job.revision + 1,
      lastRow,
      report: { ...job.report, ...changes },
    };
    const { numUpdatedRows } = await this.database.query
      .updateTable('imports')
      .set({
        revision: saved.revision,
        last_row: lastRow,
        is_active: hasEnded(saved) ? 0 : 1,
        report: JSON.stringify(saved.report),
      })
      .where('id', '=', job.id)
      .where('revision', '=', job.revision)
      .executeTakeFirstOrThrow();
    if (Number(numUpdatedRows) === 0) throw new Postponed(RETRY_MS);
    return saved;
  }

  async *fileOf({ id }: ImportJob): AsyncGenerator<Buffer> {
    const select = this.database.query
      .selectFrom('import_chunks')
      .select('bytes')
      .where('import_id', '=', id);
    for (let position = 0; ; position++) {
      const chunk = await select.where('position', '=', position).executeTakeFirst();
      if (!chunk) return;
      yield Buffer.from(chunk.bytes);
    }
  }

  /** A chunk at a time, as it was added. */
  async removeFile(id: string): Promise<void> {
    const { query } = this.database;
    const chunks = await query
      .selectFrom('import_chunks')
      .select('position')
      .where('import_id', '=', id)
      .execute();
    for (const { position } of chunks) {
      await query
        .deleteFrom('import_chunks')
        .where('import_id', '=', id)
        .where('position', '=', position)
        .execute();
    }
  }

  /** Removes the imports from before this time that have ended, or whose request never did. */
  async purge(before: string): Promise<void> {
    const { query } = this.database;
    const old = query
      .selectFrom('imports')
      .select('id')
      .where('is_active', '=', 0)
      .where('created_at', '<', before);
    for (const { id } of await old.execute()) {
      await this.removeFile(id);
      await query.deleteFrom('imports').where('id', '=', id).execute();
    }
  }
}
