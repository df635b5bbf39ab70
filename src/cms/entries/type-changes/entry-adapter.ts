import { setImmediate as nextTurn } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { Injectable } from '@nestjs/common';
import { isBelongsTo, isRelation } from '../../content-types/content-type.model.js';
import type { ContentType, Field } from '../../content-types/content-type.model.js';
import { PatternMatcher } from '../../content-types/values/patterns.js';
import { STATUSES, type Entry } from '../entry.model.js';
import { EntrySearch } from '../storage/entry-search.js';
import { EntryRepository } from '../storage/entry.repository.js';
import type { ValueRow } from '../storage/entry.tables.js';
import { LinkRepository } from '../storage/link.repository.js';
import { ValueIndex, valueRows } from '../storage/value-index.js';
import { ChangeRefused, fitEntry } from './fit-entry.js';

const PAGE_SIZE = 250;

/** Brings a type's entries in line with a new definition, or refuses it. It never drops a value. */
@Injectable()
export class EntryAdapter {
  constructor(
    private readonly entries: EntryRepository,
    private readonly search: EntrySearch,
    private readonly values: ValueIndex,
    private readonly links: LinkRepository,
  ) {}

  /** Call it in the transaction that changes the type, with the type's writers locked out. */
  async adapt(before: ContentType, type: ContentType): Promise<void> {
    if (!type.with_draft_publish && (await this.entries.exist(type, ['draft']))) {
      throw new ChangeRefused('with_draft_publish', 'is needed while there are drafts');
    }
    await this.values.removeFields(type, fieldsNotIn(before, type));

    // A new field counts too: entries may hold values from when it was last defined.
    const changed = fieldsNotIn(type, before);
    if (changed.length === 0) return;
    for (const field of changed) await this.checkTargets(type, field);
    for await (const page of this.pages(type)) await this.adaptPage(type, changed, page);
  }

  private async checkTargets(type: ContentType, field: Field): Promise<void> {
    const allowed = isRelation(field) ? field.relation_to : undefined;
    const other = (await this.links.targetTypes(type, field.name)).find((name) => name !== allowed);
    if (other) throw new ChangeRefused(field.name, `still points to entries of ${other}`);
  }

  private async adaptPage(type: ContentType, fields: Field[], page: Entry[]): Promise<void> {
    const linksOf = await this.links.of(
      page.map(({ id }) => id),
      fields.filter(isBelongsTo),
    );
    const rows: ValueRow[] = [];
    for (const entry of page) {
      const links = linksOf(entry.id);
      const patterns = new PatternMatcher();
      const values = fitEntry(entry, links, fields, patterns);
      if (values !== entry.values) await this.entries.update({ ...entry, values });
      rows.push(...valueRows(type, fields, entry.id, { values, links }));
      if (patterns.isBusy) await nextTurn();
    }
    const taken = await this.values.add(rows);
    if (taken) {
      throw new ChangeRefused(
        taken.field,
        "can't be unique: it has a duplicate value",
        taken.entry_id,
      );
    }
  }

  private async *pages(type: ContentType): AsyncGenerator<Entry[]> {
    for (const status of STATUSES) {
      let before: string | undefined;
      do {
        const page = await this.search.list(
          type,
          { status, filters: [] },
          { limit: PAGE_SIZE, before },
        );
        yield page;
        before = page[PAGE_SIZE - 1]?.id;
        // SQLite's queries are synchronous, and other requests must get their turn.
        await nextTurn();
      } while (before);
    }
  }
}

/** The fields of one definition that the other lacks or defines in another way. */
function fieldsNotIn(type: ContentType, other: ContentType): Field[] {
  return type.fields.filter(
    (field) => !other.fields.some((same) => isDeepStrictEqual(same, field)),
  );
}
