import { isDeepStrictEqual } from 'node:util';
import { Injectable } from '@nestjs/common';
import { isBelongsTo, isRelation } from '../../content-types/content-type.model.js';
import type { ContentType, Field } from '../../content-types/content-type.model.js';
import type { Renaming } from '../../content-types/definition/definition-change.js';
import { Yielder } from '../../platform/yielder.js';
import type { EntryInput } from '../entry.model.js';
import { EntryIndex } from '../indexing/entry-index.js';
import { joinMembers, splitMembers, type MemberChanges } from '../json/members.js';
import { MediaFields } from '../media/media-fields.js';
import { inBatches, type Sized } from '../storage/batches.js';
import { EntryRepository } from '../storage/entry.repository.js';
import type { ValueRow } from '../storage/entry.tables.js';
import { LinkRepository, entriesPerQuery } from '../storage/link.repository.js';
import { ValueIndex, valueRows } from '../storage/value-index.js';
import { ChangeRefused, EntryChecker } from './entry-checker.js';
import { EntryRewrites, type StoredData } from './entry-rewrites.js';
import { FieldRenamer } from './field-renamer.js';
import { IndexMigrator } from './index-migrator.js';

/** An entry as the new definition needs it. Of one that holds none of the fields, `values` is what it gains. */
interface CheckedEntry extends EntryInput {
  id: string;
  holdsAny: boolean;
  isChanged: boolean;
}

/** Brings a type's entries in line with a new definition, or refuses it. It never drops a value. */
@Injectable()
export class EntryMigrator {
  constructor(
    private readonly entries: EntryRepository,
    private readonly rewrites: EntryRewrites,
    private readonly values: ValueIndex,
    private readonly entryIndex: EntryIndex,
    private readonly indexMigrator: IndexMigrator,
    private readonly links: LinkRepository,
    private readonly media: MediaFields,
    private readonly renamer: FieldRenamer,
  ) {}

  /** Call it in the slow transaction that changes the type, with the type's writers locked out. */
  async migrate(former: ContentType, type: ContentType, renaming?: Renaming): Promise<void> {
    await this.rewrites.preferIndexes();
    if (!type.with_draft_publish && (await this.entries.exist(type, ['draft']))) {
      throw new ChangeRefused('with_draft_publish', 'is needed while there are drafts');
    }
    if (
      former.with_draft_publish &&
      !type.with_draft_publish &&
      (await this.entries.anyPending(type))
    ) {
      throw new ChangeRefused('with_draft_publish', 'is needed while changes wait to be published');
    }
    // Once its values have moved, a renamed field is checked and indexed as a new one.
    const before = renaming?.remainderOf(former) ?? former;
    if (renaming) {
      await this.values.removeFields(type, fieldsNotIn(former, before));
      await this.renamer.rename(type, renaming);
    }
    await this.values.removeFields(type, fieldsNotIn(before, type));

    // A new field counts too: entries may hold values from when it was last defined.
    const changed = fieldsNotIn(type, before);
    const moved = renaming ? [...fieldsNotIn(former, before), ...changed] : [];
    await this.indexMigrator.migrate(
      former,
      type,
      moved.map(({ name }) => name),
    );
    await this.migrateFields(type, changed);
  }

  private async migrateFields(type: ContentType, changed: Field[]): Promise<void> {
    if (changed.length === 0) return;
    await this.checkTargets(type, changed);
    const size = entriesPerQuery(changed.filter(isBelongsTo));
    for await (const slice of this.rewrites.slices(type, changed, size)) {
      const checked = await this.check(changed, slice);
      const [noFile] = await this.media.holdIn(type.tenantId, changed, checked);
      if (noFile) throw new ChangeRefused(noFile.field, noFile.reason, noFile.write.id);
      await this.write(
        type,
        checked.filter(({ isChanged }) => isChanged),
      );
      await this.index(type, changed, checked);
    }
  }

  private async checkTargets(type: ContentType, fields: Field[]): Promise<void> {
    const targets = await this.links.targetTypes(type, fields);
    for (const field of fields) {
      const allowed = isRelation(field) ? field.relation_to : undefined;
      const other = targets.find((to) => to.field === field.name && to.typeName !== allowed);
      if (other) {
        throw new ChangeRefused(field.name, `still points to entries of ${other.typeName}`);
      }
    }
  }

  private async check(fields: Field[], slice: Sized[]): Promise<CheckedEntry[]> {
    const idsOf = (rows: Sized[]): string[] => rows.map(({ id }) => id);
    const stored = await this.rewrites.read(idsOf(slice.filter(({ bytes }) => bytes > 0)));
    const linksOf = await this.links.upToTwoOf(idsOf(slice), fields.filter(isBelongsTo));
    const checker = new EntryChecker(fields, new Yielder());
    const checked: CheckedEntry[] = [];
    for (const { id } of slice) {
      const links = linksOf(id);
      const members = splitMembers(stored.get(id) ?? '{}');
      const holdsAny = fields.some(({ name }) => members.has(name));
      const held = holdsAny ? members : new Map<string, string>();
      const changes = await checker.changesFor(id, held, links);
      const values: MemberChanges = changes.size > 0 ? new Map([...held, ...changes]) : held;
      checked.push({ id, values, links, holdsAny, isChanged: changes.size > 0 });
    }
    return checked;
  }

  private async write(type: ContentType, entries: CheckedEntry[]): Promise<void> {
    const holders = dataOf(entries.filter(({ holdsAny }) => holdsAny));
    for (const batch of inBatches(holders, ({ data }) => data.length)) {
      await this.rewrites.replace(batch);
      await this.entryIndex.put(type, batch);
    }
    // Those that hold none of the fields all gain the same defaults.
    const others = entries.filter(({ holdsAny }) => !holdsAny);
    if (!others[0]) return;
    const ids = others.map(({ id }) => id);
    const defaults = joinMembers(others[0].values);
    await this.rewrites.append(ids, defaults);
    await this.indexMigrator.append(type, ids, defaults);
  }

  private async index(type: ContentType, fields: Field[], entries: CheckedEntry[]): Promise<void> {
    function* rows(): Generator<ValueRow> {
      for (const entry of entries) yield* valueRows(type, fields, entry.id, entry);
    }
    const taken = await this.values.add(rows());
    if (!taken) return;
    const reason = "can't be unique: it has a duplicate value";
    throw new ChangeRefused(taken.field, reason, taken.entry_id);
  }
}

function* dataOf(entries: CheckedEntry[]): Generator<StoredData> {
  for (const { id, values } of entries) yield { id, data: joinMembers(values) };
}

/** The fields of one definition that the other lacks or defines in another way. */
function fieldsNotIn(type: ContentType, other: ContentType): Field[] {
  const others = new Map(other.fields.map((field) => [field.name, field]));
  return type.fields.filter((field) => !isDeepStrictEqual(others.get(field.name), field));
}
