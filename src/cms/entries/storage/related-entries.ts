import { Injectable } from '@nestjs/common';
import { isBelongsTo } from '../../content-types/content-type.model.js';
import type { Definition, RelationField } from '../../content-types/content-type.model.js';
import { Database } from '../../platform/database/database.js';
import { ValidationFailed } from '../../platform/errors/validation-failed.js';
import type { Visibility } from '../entry-access.js';
import type { Entry } from '../entry.model.js';
import { MAX_PAGE_MIB, fetchInBatches, inGroupsOf, type Reserve } from './batches.js';
import { isVisible, toEntry } from './entry.tables.js';
import { LINKS_PER_QUERY, entriesPerQuery } from './link.repository.js';

/** One field of some entries, as far as a caller may see. */
export interface LinkScope {
  entryIds: string[];
  field: RelationField;
  /** Of the targets. */
  visible: Visibility;
  /** For a single entry: the targets that its draft has in place of the stored ones. */
  drafted?: { typeId: string; ids: string[] };
}

export interface SizedLink {
  entry_id: string;
  target_id: string;
  /** The size of the target's data. */
  bytes: number;
}

/** Reads the entries at the far end of links. */
@Injectable()
export class RelatedEntries {
  constructor(private readonly database: Database) {}

  /** Each entry's links in order, without their targets' data. Usually one batch holds all. */
  async *links(scope: LinkScope): AsyncGenerator<SizedLink[]> {
    const all = await (scope.drafted
      ? this.draftedLinks(scope, scope.drafted)
      : this.firstLinks(scope));
    if (all.length <= LINKS_PER_QUERY) {
      yield all;
      return;
    }
    for (const entryIds of inGroupsOf(entriesPerQuery([scope.field]), scope.entryIds)) {
      yield await this.firstLinks({ ...scope, entryIds });
    }
  }

  /** The links in order, if there are no more than `LINKS_PER_QUERY`, as for a single entry. */
  async firstLinks({ entryIds, field, visible }: LinkScope): Promise<SizedLink[]> {
    const links = await this.database.query
      .selectFrom('entry_links')
      .innerJoin('entries', 'entries.id', 'target_id')
      .select(['entry_id', 'target_id', 'position'])
      .select((row) => row.fn<number>('octet_length', ['data']).as('bytes'))
      .where('entry_id', 'in', entryIds)
      .where('field', '=', field.name)
      .where(isVisible(visible))
      .limit(LINKS_PER_QUERY + 1)
      .execute();
    // In SQL, the sort would read every link before the limit applied.
    return links.sort((a, b) => a.position - b.position || (a.target_id < b.target_id ? -1 : 1));
  }

  private async draftedLinks(
    { entryIds: [entry_id = ''], visible }: LinkScope,
    { typeId, ids }: Required<LinkScope>['drafted'],
  ): Promise<SizedLink[]> {
    if (ids.length === 0) return [];
    const targets = await this.database.query
      .selectFrom('entries')
      .select((row) => ['id', row.fn<number>('octet_length', ['data']).as('bytes')])
      .where('id', 'in', ids)
      .where('type_id', '=', typeId)
      .where(isVisible(visible))
      .execute();
    const sizes = new Map(targets.map(({ id, bytes }) => [id, bytes]));
    return ids.flatMap((target_id) => {
      const bytes = sizes.get(target_id);
      return bytes === undefined ? [] : [{ entry_id, target_id, bytes }];
    });
  }

  /** Each target once, in the order of the links. */
  async targets(links: SizedLink[], visible: Visibility): Promise<Entry[]> {
    const wanted = new Map(links.map(({ target_id: id, bytes }) => [id, { id, bytes }]));
    const readable = this.database.query.selectFrom('entries').where(isVisible(visible));
    const rows = await fetchInBatches(wanted.values(), (ids) =>
      readable.selectAll().where('id', 'in', ids).execute(),
    );
    const found = new Map(rows.map((row) => [row.id, toEntry(row)]));
    return [...wanted.keys()].flatMap((id) => found.get(id) ?? []);
  }
}

/** About what an entry takes besides its data, and what each of its `belongs_to` fields adds. */
const BYTES_PER_ENTRY = 256;
const BYTES_PER_ID = 48;

/** Bounds what one response pulls in: a page can point to 200,000 entries of a megabyte each. */
export class RelatedSize {
  private bytes = 0;

  /** @param parameter The query parameter that a refusal names. */
  constructor(
    private readonly parameter: string,
    private readonly reserve: Reserve,
  ) {}

  add(targetType: Definition, links: SizedLink[]): void {
    const overhead = BYTES_PER_ENTRY + BYTES_PER_ID * targetType.fields.filter(isBelongsTo).length;
    const added = links.reduce((sum, link) => sum + link.bytes + overhead, 0);
    this.bytes += added;
    if (this.bytes > MAX_PAGE_MIB * 2 ** 20) {
      const message = `${this.parameter} asks for over ${MAX_PAGE_MIB} MiB of related entries: use smaller pages`;
      throw ValidationFailed.of(this.parameter, 'too_long', message);
    }
    this.reserve(added);
  }
}
