import { Injectable } from '@nestjs/common';
import { sql, type Selectable } from 'kysely';
import { splitName } from '../../content-types/locales/localized-types.js';
import { Config } from '../../platform/config/config.js';
import { Database } from '../../platform/database/database.js';
import { newId, now } from '../../platform/database/tables.js';
import type { PageWindow } from '../../platform/paging/paging.js';
import type { Author, Entry, LinksByName, RevisionKind, Status } from '../entry.model.js';
import { joinMembers, splitMembers, type MemberChanges, type Members } from '../json/members.js';
import { asTranslation, storedLocaleOf } from '../locales/translation.model.js';
import { BATCH_ITEMS, inBatches } from '../storage/batches.js';
import type { RevisionRow } from '../storage/entry.tables.js';

/**
 * Format 1 holds the whole entry as it was read. Format 2 holds only the fields that a write
 * replaced, each as `[value]`, or `[]` where there was none. So a revision is read by undoing the
 * later writes on the present entry, and the oldest can be deleted without touching the others.
 */
const FORMAT = 2;

/** Some or all of an entry's fields. */
export interface Content {
  values: MemberChanges;
  links: LinksByName;
}

export interface NewRevision extends Content {
  kind: RevisionKind;
  /** Who replaced the content. */
  author: Author;
  /** Of a draft: who had saved it. */
  savedBy?: Author;
}

/** The whole entry as it was. */
export interface Revision extends Omit<Selectable<RevisionRow>, 'data' | 'links'> {
  values: Members;
  links: LinksByName;
  /** Null in format 1, which doesn't record it. */
  changedFields: string[] | null;
  incrementedSince: string[];
}

@Injectable()
export class RevisionRepository {
  constructor(
    private readonly database: Database,
    private readonly config: Config,
  ) {}

  /** Keeps what a write is about to replace in the entry's present version. */
  keep(entry: Entry, { kind, values, links, author, savedBy }: NewRevision): void {
    const { query } = this.database;
    const { id, version, status, translating } = entry;
    const isHidden = kind === 'draft' || translating?.own.status === 'draft';
    const wrapped = new Map([...values].map(([name, json = '']) => [name, `[${json}]`]));
    this.database.defer(
      query.insertInto('entry_revisions').values({
        id: newId(),
        entry_id: id,
        version,
        format: FORMAT,
        kind,
        locale: storedLocaleOf(entry),
        state: isHidden ? 'draft' : status,
        created_at: now(),
        links: JSON.stringify(Object.fromEntries(links)),
        data: joinMembers(wrapped),
        author_id: author.userId,
        author: author.name,
        saved_by_id: savedBy?.userId,
        saved_by: savedBy?.name,
      }),
    );

    const most = this.config.get('MAX_REVISIONS_PER_ENTRY');
    if (most === 0) return;
    const firstExtra = sql<number>`(select version from entry_revisions
      where entry_id = ${id} order by version desc limit 1 offset ${sql.lit(most)})`;
    const revisions = query.deleteFrom('entry_revisions').where('entry_id', '=', id);
    this.database.defer(revisions.where('version', '<=', firstExtra));
  }

  /**
   * For a write to the entry itself that replaces translated values too. Revisions are listed by
   * locale, so each translation gets its own. Gives the entry at the version that follows them.
   */
  keepTranslated(entry: Entry, replaced: MemberChanges, author: Author): Entry {
    let { version } = entry;
    for (const locale of Object.keys(entry.translations ?? {})) {
      const values = new Map([...replaced].filter(([name]) => splitName(name).locale === locale));
      if (values.size === 0) continue;
      const translation = asTranslation({ ...entry, version: version++ }, locale);
      this.keep(translation, { kind: 'update', values, links: new Map(), author });
    }
    return { ...entry, version };
  }

  /** The versions on one page, newest first. It leaves out writes made since `entry` was read. */
  async versions(entry: Entry, states: readonly Status[], window: PageWindow): Promise<number[]> {
    const rows = await this.database.query
      .selectFrom('entry_revisions')
      .select('version')
      .where('entry_id', '=', entry.id)
      .where('version', '<', entry.version)
      .where('locale', '=', storedLocaleOf(entry))
      .where('state', 'in', states)
      .orderBy('version', 'desc')
      .limit(window.limit)
      .offset(window.offset)
      .execute();
    return rows.map(({ version }) => version);
  }

  async versionOf(entry: Entry, id: string): Promise<number | undefined> {
    const row = await this.database.query
      .selectFrom('entry_revisions')
      .select('version')
      .where('entry_id', '=', entry.id)
      .where('version', '<', entry.version)
      .where('locale', '=', storedLocaleOf(entry))
      .where('id', '=', id)
      .executeTakeFirst();
    return row?.version;
  }

  /** Rebuilds the revisions at these versions, newest first, from the entry and its links. */
  async *read(entry: Entry, links: LinksByName, versions: number[]): AsyncGenerator<Revision> {
    if (versions.length === 0) return;
    const wanted = new Set(versions);
    const live = { values: splitMembers(entry.data), links: new Map(links) };
    const incremented = new Set<string>();
    for await (const row of this.rowsBackTo(entry.id, versions)) {
      const stored = contentOf(row);
      const isWhole = row.format < FORMAT;
      const changedLinks = [...stored.links].filter(
        ([name, ids]) => row.kind === 'draft' || ids.join() !== live.links.get(name)?.join(),
      );
      const changedFields = [...stored.values.keys(), ...changedLinks.map(([name]) => name)];
      if (row.kind === 'increment') for (const name of stored.values.keys()) incremented.add(name);
      if (!isWhole && row.kind !== 'draft') overlay(live, stored);
      if (!wanted.has(row.version)) continue;

      const base = isWhole ? undefined : live;
      const content = { values: new Map(base?.values), links: new Map(base?.links) };
      overlay(content, stored);
      yield {
        ...row,
        ...content,
        changedFields: isWhole ? null : namesIn(row.locale, changedFields),
        incrementedSince: namesIn(row.locale, [...incremented]),
      };
    }
  }

  /** The rows at these versions and those that they depend on, in batches bounded by bytes. */
  private async *rowsBackTo(
    entryId: string,
    versions: number[],
  ): AsyncGenerator<Selectable<RevisionRow>> {
    const needed = this.database.query
      .selectFrom('entry_revisions')
      .where('entry_id', '=', entryId)
      .where('version', '>=', Math.min(...versions))
      .where((row) =>
        row('version', 'in', versions).or(row('format', '=', FORMAT).and('kind', '!=', 'draft')),
      )
      .orderBy('version', 'desc');
    const outline = needed
      .select(['version', sql<number>`octet_length(data) + octet_length(links)`.as('bytes')])
      .limit(BATCH_ITEMS);
    let last: { version: number } | undefined;
    do {
      const sizes = await (last ? outline.where('version', '<', last.version) : outline).execute();
      for (const batch of inBatches(sizes, ({ bytes }) => bytes)) {
        const some = batch.map(({ version }) => version);
        yield* await needed.selectAll().where('version', 'in', some).execute();
      }
      last = sizes[BATCH_ITEMS - 1];
    } while (last);
  }
}

/** The fields that these stored names stand for in one locale. */
function namesIn(locale: string, stored: string[]): string[] {
  return stored.map(splitName).flatMap((each) => (each.locale === locale ? each.name : []));
}

function contentOf({ format, data, links }: Selectable<RevisionRow>): Content {
  const values: MemberChanges = splitMembers(data);
  if (format === FORMAT) {
    for (const [name, wrapped] of values) values.set(name, wrapped?.slice(1, -1) || undefined);
  }
  return { values, links: new Map(Object.entries(JSON.parse(links) as Record<string, string[]>)) };
}

function overlay(content: Content, changes: Content): void {
  for (const [name, json] of changes.values) {
    if (json === undefined) content.values.delete(name);
    else content.values.set(name, json);
  }
  for (const [name, ids] of changes.links) content.links.set(name, ids);
}
