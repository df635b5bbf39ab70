import { setImmediate as nextTurn } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { Catalog } from '../../content-types/catalog/catalog.js';
import type { ContentType } from '../../content-types/content-type.model.js';
import { Problems } from '../../content-types/values/problems.js';
import type { CallerContext } from '../../platform/context/caller-context.js';
import { Database } from '../../platform/database/database.js';
import { newId, now } from '../../platform/database/tables.js';
import { WriteEvents } from '../../platform/events/write-events.js';
import type { EntryDto } from '../entries.dto.js';
import { withChanges, type Entry, type EntryInput } from '../entry.model.js';
import { EntryInputReader, type Data } from '../input/entry-input.js';
import { toEntryDto } from '../reading/entry-view.js';
import { EntryRepository } from '../storage/entry.repository.js';
import { LinkRepository, linkRows } from '../storage/link.repository.js';
import { ValueIndex, valueRows } from '../storage/value-index.js';
import { LinkTargets } from './link-targets.js';
import { ValueTaken } from './value-taken.js';

/** One entry's data, and what goes before its fields' names in a refusal. */
interface Item {
  data: Data;
  prefix: string;
}

/** The items, read against one version of their type. */
interface Batch {
  type: ContentType;
  problems: Problems;
  writes: (EntryInput & { entry: Entry; prefix: string; problems: Problems })[];
}

@Injectable()
export class EntryCreator {
  constructor(
    private readonly database: Database,
    private readonly catalog: Catalog,
    private readonly entries: EntryRepository,
    private readonly values: ValueIndex,
    private readonly links: LinkRepository,
    private readonly targets: LinkTargets,
    private readonly events: WriteEvents,
  ) {}

  async createOne(context: CallerContext, typeName: string, data: Data): Promise<EntryDto> {
    const [created] = await this.create(context, typeName, [{ data, prefix: '' }]);
    return created as EntryDto;
  }

  createMany(context: CallerContext, typeName: string, items: Data[]): Promise<EntryDto[]> {
    const named = items.map((data, at) => ({ data, prefix: `items.${at}.` }));
    return this.create(context, typeName, named);
  }

  /**
   * Bets that the type is as last seen, which saves a query and checks the items before anything is
   * locked. If the bet is lost, or the items don't fit that version, the latest one decides.
   */
  private async create(
    context: CallerContext,
    typeName: string,
    items: Item[],
  ): Promise<EntryDto[]> {
    let batch = await read(await this.catalog.guess(context, typeName), items);
    return this.database.transaction(async () => {
      if (batch.problems.any || !(await this.insert(batch))) {
        const latest = await this.catalog.hold(context, typeName);
        if (latest.stamp !== batch.type.stamp) batch = await read(latest, items);
        batch.problems.throwIfAny();
        await this.insert(batch);
        this.catalog.forget(latest);
      }
      return this.complete(context, batch);
    });
  }

  private insert({ type, writes }: Batch): Promise<boolean> {
    return this.entries.insertIfUnchanged(
      type,
      writes.map(({ entry }) => entry),
    );
  }

  /** Writes all that belongs to the new rows. What a type doesn't use costs no query. */
  private async complete(
    context: CallerContext,
    { type, writes, problems }: Batch,
  ): Promise<EntryDto[]> {
    await this.targets.hold(context, type, writes);
    problems.throwIfAny();
    await this.links.add(writes.flatMap(({ entry, links }) => linkRows(entry.id, links)));

    const rows = writes.flatMap((write) => valueRows(type, type.fields, write.entry.id, write));
    const taken = await this.values.add(rows);
    if (taken) {
      const prefix = writes.find(({ entry }) => entry.id === taken.entry_id)?.prefix ?? '';
      throw new ValueTaken(prefix + taken.field);
    }
    const entries = writes.map(({ entry, links }) => toEntryDto(type, entry, links));
    const ids = entries.map(({ id }) => id);
    await this.events.emit({ action: 'entry.create', actor: context, ids, type, entries });
    return entries;
  }
}

async function read(type: ContentType, items: Item[]): Promise<Batch> {
  const batch: Batch = { type, problems: new Problems(), writes: [] };
  for (const { data, prefix } of items) {
    const problems = batch.problems.within(prefix);
    const reader = new EntryInputReader(type, problems);
    const input = reader.readWhole(data);
    batch.writes.push({ ...input, entry: newEntry(input), prefix, problems });
    if (reader.patterns.isBusy) await nextTurn();
  }
  return batch;
}

function newEntry({ status = 'published', values }: EntryInput): Entry {
  const time = now();
  return {
    id: newId(),
    status,
    version: 1,
    values: withChanges(new Map(), values),
    createdAt: time,
    updatedAt: time,
  };
}
