import { createHash } from 'node:crypto';
import type { Readable } from 'node:stream';
import { HttpException, Injectable } from '@nestjs/common';
import { MAX_ALT_TEXT_LENGTH, MAX_FILENAME_LENGTH } from '../../media/media.dto.js';
import { Staging } from '../../media/storage/staging.js';
import { Uploader } from '../../media/upload/uploader.js';
import type { CallerContext } from '../../platform/context/caller-context.js';
import { Database } from '../../platform/database/database.js';
import { reasonOf } from '../../platform/errors/error.filter.js';
import { progressPrinter } from '../../platform/logging/progress.js';
import { uploadsIn, type Row, type StrapiExport } from './archive.js';
import { FILES, timesOf } from './documents.js';
import type { ImportedFiles } from './values.js';

export interface FileOptions {
  archive: string;
  /** The export doesn't say whether a provider's bucket was public. Strapi's own folder always is. */
  allPublic: boolean;
  report: (problem: string) => void;
}

const textOf = (value: unknown): string => (typeof value === 'string' ? value : '');

/** The name of a file, or of one of its sizes, in the archive and in Strapi's URLs. */
const storedNameOf = ({ hash, ext }: Record<string, unknown>): string => textOf(hash) + textOf(ext);

/** The records of the files whose bytes are in the archive. */
export const filesIn = ({ rows, uploads }: StrapiExport): Row[] =>
  (rows.get(FILES) ?? []).filter((row) => uploads.has(storedNameOf(row)));

export const wasPublic = ({ provider }: Row): boolean => provider === 'local';

const cut = (text: string, most: number): string => Array.from(text).slice(0, most).join('');

@Injectable()
export class FileImporter {
  constructor(
    private readonly database: Database,
    private readonly staging: Staging,
    private readonly uploader: Uploader,
  ) {}

  async import(context: CallerContext, rows: Row[], options: FileOptions): Promise<ImportedFiles> {
    const files: ImportedFiles = { ids: new Map(), urls: new Map() };
    const byName = new Map(rows.map((row) => [storedNameOf(row), row]));
    const progress = progressPrinter('Files');
    for await (const [name, content] of uploadsIn(options.archive)) {
      const row = byName.get(name);
      if (!row) continue;
      progress(`${files.ids.size} of ${rows.length}`);
      const { id, filename } = await this.importOne(context, row, content, options);
      files.ids.set(row.id, id);
      // Parentheses would end a link in Markdown.
      const segment = encodeURIComponent(filename).replace(
        /[()']/g,
        (mark) => `%${mark.charCodeAt(0).toString(16)}`,
      );
      for (const size of [row, ...Object.values((row.formats ?? {}) as Record<string, Row>)]) {
        files.urls.set(storedNameOf(size), `/api/v1/media/${id}/${segment}`);
      }
    }
    return files;
  }

  /** A file that has the same bytes and time of creation is the one that an earlier run stored. */
  private importOne(
    context: CallerContext,
    row: Row,
    content: Readable,
    { allPublic, report }: FileOptions,
  ): Promise<{ id: string; filename: string }> {
    const digest = createHash('sha256');
    let size = 0;
    async function* measured(): AsyncGenerator<Buffer> {
      for await (const chunk of content as AsyncIterable<Buffer>) {
        digest.update(chunk);
        size += chunk.length;
        yield chunk;
      }
    }
    return this.staging.with(measured(), async (path) => {
      const [createdAt = new Date(0).toISOString()] = timesOf([row], 'createdAt');
      const sha256 = digest.digest('hex');
      const stored = await this.database.query
        .selectFrom('media')
        .select(['id', 'filename'])
        .where('tenant_id', '=', context.tenantId)
        .where('created_at', '=', createdAt)
        .where('sha256', '=', sha256)
        .executeTakeFirst();
      if (stored) return stored;

      const name =
        textOf(row.name)
          .replace(/[\p{Cc}/\\]/gu, ' ')
          .trim() || storedNameOf(row);
      const filename = cut(name, MAX_FILENAME_LENGTH);
      const altText = cut(textOf(row.alternativeText), MAX_ALT_TEXT_LENGTH);
      const upload = async (isPublic: boolean): Promise<{ id: string; filename: string }> => {
        const file = { path, size, sha256, filename, altText, isPublic, createdAt };
        return (await this.uploader.upload(context, [file]))[0] as { id: string; filename: string };
      };
      if (!allPublic && !wasPublic(row)) return upload(false);
      return upload(true).catch((error: unknown) => {
        if (!(error instanceof HttpException) || error.getStatus() >= 500) throw error;
        report(`The file ${filename} is private: ${reasonOf(error)}`);
        return upload(false);
      });
    });
  }
}
