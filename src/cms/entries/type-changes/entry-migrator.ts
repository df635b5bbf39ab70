import { isDeepStrictEqual } from 'node:util';
import { Injectable } from '@nestjs/common';
import {
  componentsIn,
  isBelongsTo,
  isNested,
  isRelation,
} from '../../content-types/content-type.model.js';
import type { ContentType, Field } from '../../content-types/content-type.model.js';
import type { Renaming } from '../../content-types/definition/definition-change.js';
import { isTranslatedName, storedType } from '../../content-types/locales/localized-types.js';
import { Yielder } from '../../platform/yielder.js';
import { STATUSES, type Author, type EntryInput } from '../entry.model.js';
import { EntryIndex } from '../indexing/entry-index.js';
import { joinMembers, splitMembers, type MemberChanges } from '../json/members.js';
import { TranslationMigrator } from '../locales/translation-migrator.js';
import type { Translations } from '../locales/translation.model.js';
import { ValueReferences } from '../relations/value-references.js';
import { RevisionRepository } from '../revisions/revision.repository.js';
import { inBatches, type Sized } from '../storage/batches.js';
import { EntryRepository } from '../storage/entry.repository.js';
import type { ValueRow } from '../storage/entry.tables.js';
import { LinkRepository, entriesPerQuery } from '../storage/link.repository.js';
import { ValueIndex, valueRows } from '../storage/value-index.js';
import { DraftChecker } from './draft-checker.js';
import { ChangeRefused, EntryChecker } from './entry-checker.js';
import { EntryRewrites, type StoredData } from './entry-rewrites.js';
import { FieldRenamer } from './field-renamer.js';
import { IndexMigrator } from './index-migrator.js';

export interface Migration {
  author: Author;
  renaming?: Renaming;
  /** The renames inside components, by the component's name. */
  inComponents: ReadonlyMap<string, Renaming>;
  discardTranslations?: boolean;
}

/** An entry as the new definition needs it. Of one that holds none of the fields, `values` is what it gains. */
interface CheckedEntry extends EntryInput {
  id: string;
  holdsAny: boolean;
  isChanged: boolean;
  /** What its changed fields held, if sanitising takes anything out. */
  replaced?: MemberChanges;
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
    private readonly references: ValueReferences,
    private readonly revisions: RevisionRepository,
    private readonly draftChecker: DraftChecker,
    private readonly renamer: FieldRenamer,
    private readonly translations: TranslationMigrator,
  ) {}

  /** Call it in the slow transaction that changes the type, with the type's writers locked out. */
  async migrate(from: ContentType, to: ContentType, migration: Migration): Promise<void> {
    const { author, renaming, inComponents, discardTranslations = false } = migration;
    const [former, type] = [storedType(from), storedType(to)];
    await this.rewrites.preferIndexes();
    await this.checkSettings(former, type);
    await this.translations.migrate(from, to, renaming?.renames ?? [], discardTranslations);
    await this.renamer.renameNested(former, inComponents);
    // Once its values have moved, a renamed field is checked and indexed as a new one.
    const movers = former.fields.filter(
      (field) =>
        renaming?.moves.has(field.name) === true ||
        componentsIn([field]).some(({ name }) => inComponents.has(name)),
    );
    const before = { ...former, fields: former.fields.filter((field) => !movers.includes(field)) };
    await this.values.removeFields(type, movers);
    if (renaming) await this.renamer.rename(type, renaming);
    await this.values.removeFields(type, fieldsNotIn(before, type));

    // A new field counts too: entries may hold values from when it was last defined.
    const changed = fieldsNotIn(type, before);
    const moved = movers.length > 0 ? [...movers, ...changed] : [];
    await this.indexMigrator.migrate(
      from,
      to,
      moved.map(({ name }) => name),
    );
    await this.migrateFields(type, changed, author);
  }

  private async checkSettings(former: ContentType, type: ContentType): Promise<void> {
    if (type.single && !former.single && (await this.entries.firstTwoIds(type)).length > 1) {
      throw new ChangeRefused('single', "can't be set while there are several entries");
    }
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
  }

  private async migrateFields(type: ContentType, changed: Field[], author: Author): Promise<void> {
    if (changed.length === 0) return;
    await this.checkTargets(type, changed);
    await this.draftChecker.assertClean(type, changed);
    const size = entriesPerQuery(changed.filter(isBelongsTo));
    for (const status of STATUSES) {
      for await (const slice of this.rewrites.slices(type, changed, size, [status])) {
        const checked = await this.check(changed, slice, status === 'draft');
        const [bad] = await this.references.hold(type.tenantId, changed, checked);
        if (bad) throw new ChangeRefused(bad.path, bad.reason, bad.write.id);
        await this.keepRevisions(checked, author);
        await this.write(
          type,
          checked.filter(({ isChanged }) => isChanged),
        );
        await this.index(type, changed, checked);
      }
    }
  }

  private async keepRevisions(checked: CheckedEntry[], author: Author): Promise<void> {
    const replaced = new Map(
      checked.flatMap(({ id, replaced }) => (replaced ? [[id, replaced]] : [])),
    );
    if (replaced.size === 0) return;
    for await (const entries of this.entries.inBatches([...replaced.keys()])) {
      for (const entry of entries) {
        const values = replaced.get(entry.id) as MemberChanges;
        const next = this.revisions.keepTranslated(entry, values, author);
        if (next.version !== entry.version) this.entries.updatePending(next);
        const own = new Map([...values].filter(([name]) => !isTranslatedName(name)));
        if (own.size === 0) continue;
        this.revisions.keep(next, { kind: 'update', values: own, links: new Map(), author });
      }
    }
    await this.entries.touch([...replaced.keys()]);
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

  private async check(
    fields: Field[],
    slice: Sized[],
    areDrafts: boolean,
  ): Promise<CheckedEntry[]> {
    const idsOf = (rows: Sized[]): string[] => rows.map(({ id }) => id);
    const holders = idsOf(slice.filter(({ bytes }) => bytes > 0));
    const stored = await this.rewrites.read(holders);
    const translations = await this.translationsOf(fields, holders);
    const linksOf = await this.links.upToTwoOf(idsOf(slice), fields.filter(isBelongsTo));
    const checker = new EntryChecker(fields, areDrafts, new Yielder());
    const checked: CheckedEntry[] = [];
    for (const { id } of slice) {
      const links = linksOf(id);
      const members = splitMembers(stored.get(id) ?? '{}');
      const holdsAny = fields.some(({ name }) => members.has(name));
      const held = holdsAny ? members : new Map<string, string>();
      const { changes, isSanitized } = await checker.changesFor(
        id,
        held,
        links,
        translations.get(id),
      );
      const values: MemberChanges = changes.size > 0 ? new Map([...held, ...changes]) : held;
      const replaced = isSanitized
        ? new Map([...changes.keys()].map((name) => [name, held.get(name)]))
        : undefined;
      checked.push({ id, values, links, holdsAny, isChanged: changes.size > 0, replaced });
    }
    return checked;
  }

  /** A translation's status matters only inside components, since its own fields are all optional. */
  private async translationsOf(
    fields: Field[],
    ids: string[],
  ): Promise<Map<string, Translations | undefined>> {
    const found = new Map<string, Translations | undefined>();
    if (!fields.some((field) => isNested(field) && isTranslatedName(field.name))) return found;
    for await (const entries of this.entries.inBatches(ids)) {
      for (const { id, translations } of entries) found.set(id, translations);
    }
    return found;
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

/** The fields of one definition that the other lacks, or whose values it holds to other rules. */
function fieldsNotIn(type: ContentType, other: ContentType): Field[] {
  const others = new Map(other.fields.map((field) => [field.name, rulesOf(field)]));
  return type.fields.filter((field) => !isDeepStrictEqual(others.get(field.name), rulesOf(field)));
}

function rulesOf(field: Field): unknown {
  const own = (each: Field): object =>
    Object.fromEntries(
      Object.entries(each).filter(
        ([key, value]) => value !== false && !['id', 'label', 'help', 'localized'].includes(key),
      ),
    );
  return [own(field), componentsIn([field]).map(({ name, fields }) => [name, fields.map(own)])];
}
