import { Injectable } from '@nestjs/common';
import { sql, type CompiledQuery } from 'kysely';
import { MediaLibrary } from '../../entries/media/media-library.js';
import { DIALECTS } from '../../entries/search/dialect.js';
import { BATCH_ITEMS, inBatches } from '../../entries/storage/batches.js';
import type { CallerContext } from '../../platform/context/caller-context.js';
import { Database } from '../../platform/database/database.js';
import { precompile } from '../../platform/database/precompile.js';
import type { Flag } from '../../platform/database/tables.js';
import { fold } from '../../platform/fold.js';
import { fetchPage, type Page, type PageWindow } from '../../platform/paging/paging.js';
import { mayReadFile } from '../media-routes.js';
import type { MediaDto } from '../media.dto.js';

export interface MediaRow extends Omit<MediaDto, 'public' | 'url' | 'has_sizes'> {
  tenant_id: string;
  is_public: Flag;
  has_sizes: Flag;
  /** The name and the alt text, folded, so that both engines match them alike. */
  search_text: string;
  /** A `Redaction` as JSON. Null until the file is first public. */
  redaction: string | null;
  created_by: string | null;
}

declare module '../../platform/database/tables.js' {
  interface Tables {
    media: MediaRow;
  }
}

/** All that is stored of a file. Its `url` follows from the rest. */
export type MediaRecord = Omit<MediaDto, 'url'>;
export type NewFile = MediaRecord & Pick<MediaRow, 'redaction'>;
type PlainRow = Omit<MediaRow, 'redaction' | 'created_by'>;

export interface StoredFile {
  readonly tenantId: string;
  readonly file: MediaDto;
  readonly createdBy: string | null;
  readonly redaction: string | null;
}

@Injectable()
export class MediaRepository implements MediaLibrary {
  private readonly lookUp: (values: { id: string }) => CompiledQuery<MediaRow>;

  constructor(private readonly database: Database) {
    this.lookUp = precompile(({ id }: { id: string }) =>
      database.query.selectFrom('media').selectAll().where('id', '=', id),
    );
  }

  /** In any tenant, since a public file's address names none. */
  async find(id: string): Promise<StoredFile | undefined> {
    const [row] = (await this.database.execute(this.lookUp({ id }))).rows;
    return (
      row && {
        tenantId: row.tenant_id,
        file: toMedia(row),
        createdBy: row.created_by,
        redaction: row.redaction,
      }
    );
  }

  /** Waits for the writers of entries that hold the file, and keeps new ones out. */
  async lock(tenantId: string, id: string): Promise<MediaDto | undefined> {
    const files = this.database.query.selectFrom('media').selectAll();
    const own = files.where('tenant_id', '=', tenantId).where('id', '=', id);
    const row = await own.forUpdate().executeTakeFirst();
    return row && toMedia(row);
  }

  /** The files that the caller may read. */
  page(context: CallerContext, search: string, window: PageWindow): Promise<Page<MediaDto>> {
    const { tenantId, userId } = context;
    let files = this.database.query.selectFrom('media').selectAll();
    if (!mayReadFile(context, { createdBy: null })) files = files.where('created_by', '=', userId);
    for (const word of fold(search).split(/\s+/).filter(Boolean)) {
      const pattern = `%${word.replace(/[!%_]/g, '!$&')}%`;
      files = files.where(sql<boolean>`search_text like ${pattern} escape '!'`);
    }
    const newestFirst = files.where('tenant_id', '=', tenantId).orderBy('id', 'desc');
    return this.database.scan(() => fetchPage(newestFirst, window, toMedia));
  }

  async insert({ tenantId, userId }: CallerContext, files: NewFile[]): Promise<MediaDto[]> {
    const rows = files.map((file) => ({
      ...toRow(tenantId, file),
      redaction: file.redaction,
      created_by: userId,
    }));
    await this.database.query.insertInto('media').values(rows).execute();
    return rows.map(toMedia);
  }

  async update(tenantId: string, file: MediaRecord): Promise<MediaDto> {
    const row = toRow(tenantId, file);
    const { filename, alt_text, is_public, search_text } = row;
    await this.database.query
      .updateTable('media')
      .set({ filename, alt_text, is_public, search_text })
      .where('id', '=', file.id)
      .execute();
    return toMedia(row);
  }

  async saveRedaction(id: string, redaction: string): Promise<void> {
    await this.database.query
      .updateTable('media')
      .set({ redaction })
      .where('id', '=', id)
      .execute();
  }

  async delete(id: string): Promise<void> {
    await this.database.query.deleteFrom('media').where('id', '=', id).execute();
  }

  async hold(tenantId: string, ids: string[]): Promise<Map<string, string>> {
    const existing = new Map<string, string>();
    for (const batch of inBatches([...new Set(ids)].sort())) {
      const files = this.database.query
        .selectFrom('media')
        .select(['id', 'tenant_id', 'content_type']);
      const rows = await files.where('id', 'in', batch).forKeyShare().execute();
      for (const row of rows)
        if (row.tenant_id === tenantId) existing.set(row.id, row.content_type);
    }
    return existing;
  }

  async describe(context: CallerContext, ids: string[]): Promise<Map<string, string>> {
    const records = new Map<string, string>();
    const distinct = [...new Set(ids)];
    if (distinct.length === 0) return records;
    const { database } = this;
    const isWanted = DIALECTS[database.engine].isAmong(sql`id`, distinct).$castTo<boolean>();
    const select = database.query.selectFrom('media').selectAll().where(isWanted).compile();
    const { rows } = await (distinct.length <= BATCH_ITEMS
      ? database.lookUp(select)
      : database.scan(() => database.execute(select)));
    for (const row of rows) {
      if (
        row.tenant_id === context.tenantId &&
        (row.is_public || mayReadFile(context, { createdBy: row.created_by }))
      ) {
        records.set(row.id, JSON.stringify(toMedia(row)));
      }
    }
    return records;
  }
}

/** The properties that a row and a response have in common. */
function commonOf(file: MediaRecord | PlainRow): Omit<MediaRecord, 'public' | 'has_sizes'> {
  const { id, filename, content_type, size, sha256, width, height, alt_text, created_at } = file;
  return { id, filename, content_type, size, sha256, width, height, alt_text, created_at };
}

function toRow(tenantId: string, file: MediaRecord): PlainRow {
  return {
    ...commonOf(file),
    tenant_id: tenantId,
    is_public: file.public ? 1 : 0,
    has_sizes: file.has_sizes ? 1 : 0,
    search_text: fold(`${file.filename}\n${file.alt_text}`),
  };
}

function toMedia(row: PlainRow): MediaDto {
  const url = `/api/v1/media/${row.id}/${encodeURIComponent(row.filename)}`;
  return Object.assign(commonOf(row), {
    has_sizes: row.has_sizes === 1,
    public: row.is_public === 1,
    url,
  });
}
