import { Injectable } from '@nestjs/common';
import { Catalog } from '../../content-types/catalog/catalog.js';
import type { ContentType } from '../../content-types/content-type.model.js';
import { storedType } from '../../content-types/locales/localized-types.js';
import type { CallerContext } from '../../platform/context/caller-context.js';
import { Database } from '../../platform/database/database.js';
import { forEachYielding } from '../../platform/yielder.js';
import type { EntryDto } from '../entries.dto.js';
import type { Entry } from '../entry.model.js';
import { EntryHooks } from '../hooks/entry-hooks.js';
import { EntryIndex } from '../indexing/entry-index.js';
import type { Data } from '../input/entry-input.js';
import { typeToWrite, withPlainNames } from '../locales/translating.js';
import { shownToWriter, toEntryDto } from '../reading/entry-view.js';
import { inBatches } from '../storage/batches.js';
import { EntryRepository } from '../storage/entry.repository.js';
import { LinkRepository, linkRows } from '../storage/link.repository.js';
import { ValueIndex } from '../storage/value-index.js';
import { allowedItems, assertNoneTaken, indexRows, newEntries, readItems } from './creation.js';
import type { Creation, Item, Write } from './creation.js';
import { EntryAnnouncer } from './entry-announcer.js';
import { EntryValidator } from './entry-validator.js';
import { Slugs, slugFieldsOf } from './slugs.js';

/** Defaults and indexes can make a bulk of 3 KB write 200,000 rows. */
const MAX_ITEMS_IN_A_QUICK_WRITE = 10;

@Injectable()
export class EntryCreator {
  constructor(
    private readonly database: Database,
    private readonly catalog: Catalog,
    private readonly entries: EntryRepository,
    private readonly values: ValueIndex,
    private readonly entryIndex: EntryIndex,
    private readonly links: LinkRepository,
    private readonly validator: EntryValidator,
    private readonly slugs: Slugs,
    private readonly announcer: EntryAnnouncer,
    private readonly hooks: EntryHooks,
  ) {}

  async createOne(
    context: CallerContext,
    typeName: string,
    data: Data,
    locale?: unknown,
  ): Promise<EntryDto> {
    const [created] = await this.create(context, typeName, [{ data, prefix: '' }], locale);
    return created as EntryDto;
  }

  createMany(
    context: CallerContext,
    typeName: string,
    items: unknown[],
    locale?: unknown,
  ): Promise<EntryDto[]> {
    const named = items.map((data, at) => ({ data, prefix: `items.${at}.` }));
    return this.create(context, typeName, named, locale);
  }

  /**
   * Throws what creating these entries would, with plain field names, and keeps none. They are
   * written and rolled back only where the verdict needs that, since that is far slower.
   */
  async check(
    context: CallerContext,
    typeName: string,
    data: Data[],
    locale?: unknown,
  ): Promise<void> {
    const items = data.map((each) => ({ data: each, prefix: '' }));
    const defined = await this.catalog.get(context, typeName);
    await this.database.rollingBack(async () => {
      if (defined.single || this.hooks.hasAny(defined.name)) {
        await this.create(context, typeName, items, locale);
        return;
      }
      const type = typeToWrite(defined, locale);
      const creation = await readItems(context, type, allowedItems(context, type, items));
      await this.prepare(context, creation);
      await this.holdTargets(context, creation);
      assertNoneTaken(creation, await this.values.taken(indexRows(creation)));
    });
  }

  /** For a transaction that holds the type already. For a locale, pass what `typeToWrite` gives. */
  async createHeld(context: CallerContext, type: ContentType, data: Data): Promise<EntryDto> {
    const [created] = await this.createAllHeld(context, type, [{ data, prefix: '' }]);
    return created as EntryDto;
  }

  async createAllHeld(
    context: CallerContext,
    type: ContentType,
    items: Item[],
  ): Promise<EntryDto[]> {
    const hooked = await this.hooks.beforeCreate(context, type, allowedItems(context, type, items));
    const creation = await readItems(context, type, hooked);
    await this.prepare(context, creation);
    return this.complete(context, creation, await this.insert(creation));
  }

  /**
   * Checks the items against the cached definition, which saves a query and holds no lock meanwhile.
   * If the type has changed, or the items don't fit, they are checked against the latest one.
   */
  private async create(
    context: CallerContext,
    typeName: string,
    items: Item[],
    locale: unknown,
  ): Promise<EntryDto[]> {
    const cached = await this.catalog.getCached(context, typeName);
    const slow = items.length > MAX_ITEMS_IN_A_QUICK_WRITE;
    if (this.hooks.hasBefore(cached) || slugFieldsOf(cached).length > 0 || locale !== undefined) {
      // Hooks run and slugs are chosen once, in the transaction, so the type is held first.
      // A locale may be newer than the cached type.
      const write = async (): Promise<EntryDto[]> =>
        this.createAllHeld(
          context,
          typeToWrite(await this.catalog.hold(context, typeName), locale),
          items,
        );
      return this.database.transaction(write, { slow });
    }
    const readAs = (type: ContentType): Promise<Creation> =>
      readItems(context, type, allowedItems(context, type, items));
    let creation = await readAs(cached);
    const write = async (): Promise<EntryDto[]> => {
      let entries = creation.problems.any ? [] : await this.insert(creation);
      if (entries.length === 0) {
        const latest = await this.catalog.hold(context, typeName);
        if (latest.stamp !== creation.type.stamp) creation = await readAs(latest);
        await this.prepare(context, creation);
        entries = await this.insert(creation);
        this.catalog.invalidate(latest);
      }
      return this.complete(context, creation, entries);
    };
    return this.database.transaction(write, { slow });
  }

  /** Fills in the slugs. The refusal also names the items whose only fault is a link. */
  private async prepare(
    context: CallerContext,
    { type, writes, problems }: Creation,
  ): Promise<void> {
    if (!problems.any) await this.slugs.fill(type, writes);
    if (problems.any && writes.length > 1)
      await this.validator.holdTargets(context, storedType(type), writes);
    problems.throwIfAny();
  }

  private async complete(
    context: CallerContext,
    creation: Creation,
    inserted: Entry[],
  ): Promise<EntryDto[]> {
    await this.validator.assertSingle(creation.type);
    await this.holdTargets(context, creation);
    await this.links.add(creation.writes.flatMap(({ id, links }) => linkRows(id, links)));
    assertNoneTaken(creation, await this.values.addAll(indexRows(creation)));
    await this.entryIndex.put(creation.type, inserted);
    return this.announce(context, creation, inserted);
  }

  /** Inserts nothing if the type has changed. After the first statement, the type is locked. */
  private async insert(creation: Creation): Promise<Entry[]> {
    const inserted: Entry[] = [];
    for (const entries of inBatches(newEntries(creation), ({ data }) => data.length)) {
      if (!(await this.entries.insertIfUnchanged(creation.type, entries))) break;
      inserted.push(...entries);
    }
    return inserted;
  }

  /** It costs no query for a type that has no use for it. */
  private holdTargets(context: CallerContext, { type, writes, problems }: Creation): Promise<void> {
    const held = this.validator.holdTargets(context, storedType(type), writes);
    return withPlainNames(
      type,
      held.then(() => problems.throwIfAny()),
    );
  }

  private async announce(
    context: CallerContext,
    { type, writes }: Creation,
    inserted: Entry[],
  ): Promise<EntryDto[]> {
    const entries: EntryDto[] = [];
    await forEachYielding(inserted.entries(), ([at, entry]) =>
      entries.push(toEntryDto(type, entry, (writes[at] as Write).links)),
    );
    const changes = entries.map(({ id, data }) => ({ id, data, oldData: null }));
    await this.announcer.announce('entry.create', context, type, changes);
    return entries.map((entry, at) => shownToWriter(context, type, writes[at] as Write, entry));
  }
}
