import { Injectable } from '@nestjs/common';
import { Catalog } from '../../content-types/catalog/catalog.js';
import { defaultsOf, type ContentType } from '../../content-types/content-type.model.js';
import { Problems } from '../../content-types/values/problems.js';
import type { CallerContext } from '../../platform/context/caller-context.js';
import { Database } from '../../platform/database/database.js';
import { newId, now } from '../../platform/database/tables.js';
import { Yielder } from '../../platform/yielder.js';
import type { EntryDto } from '../entries.dto.js';
import { NOTHING_PENDING, type Entry, type EntryInput } from '../entry.model.js';
import { EntryInputReader, type Data } from '../input/entry-input.js';
import { joinMembers, type MemberChanges, type Members } from '../json/members.js';
import { toEntryDto } from '../reading/entry-view.js';
import { inBatches } from '../storage/batches.js';
import { EntryRepository } from '../storage/entry.repository.js';
import type { ValueRow } from '../storage/entry.tables.js';
import { LinkRepository, linkRows } from '../storage/link.repository.js';
import { ValueIndex, valueRows } from '../storage/value-index.js';
import { EntryAnnouncer } from './entry-announcer.js';
import { LinkTargets } from './link-targets.js';
import { ValueTaken } from './value-taken.js';

/** Defaults and indexes can make a bulk of 3 KB write 200,000 rows. */
const MAX_ITEMS_IN_A_QUICK_WRITE = 10;

/** One entry's data, and what goes before its fields' names in a refusal. */
interface Item {
  data: Data;
  prefix: string;
}

/** An item that has been read. It gets its defaults only as it is written, since they can be large. */
interface Write extends EntryInput {
  id: string;
  prefix: string;
  problems: Problems;
}

/** The items, read against one version of their type. */
interface Batch {
  type: ContentType;
  defaults: Members;
  problems: Problems;
  writes: Write[];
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
    private readonly announcer: EntryAnnouncer,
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
    let batch = await read(await this.catalog.getCached(context, typeName), items);
    const write = async (): Promise<EntryDto[]> => {
      let entries = batch.problems.any ? [] : await this.insert(batch);
      if (entries.length === 0) {
        const latest = await this.catalog.hold(context, typeName);
        if (latest.stamp !== batch.type.stamp) batch = await read(latest, items);
        batch.problems.throwIfAny();
        entries = await this.insert(batch);
        this.catalog.invalidate(latest);
      }
      await this.link(context, batch);
      await this.index(batch);
      return this.announce(context, batch, entries);
    };
    return this.database.transaction(write, { slow: items.length > MAX_ITEMS_IN_A_QUICK_WRITE });
  }

  /** None if the type has changed, which only the first statement can find. */
  private async insert(batch: Batch): Promise<Entry[]> {
    const inserted: Entry[] = [];
    for (const entries of inBatches(newEntries(batch), ({ data }) => data.length)) {
      if (!(await this.entries.insertIfUnchanged(batch.type, entries))) break;
      inserted.push(...entries);
    }
    return inserted;
  }

  /** Like `index`, it costs no query for a type that has no use for it. */
  private async link(context: CallerContext, { type, writes, problems }: Batch): Promise<void> {
    await this.targets.hold(context, type, writes);
    problems.throwIfAny();
    await this.links.add(writes.flatMap(({ id, links }) => linkRows(id, links)));
  }

  private async index(batch: Batch): Promise<void> {
    const taken = await this.values.add(indexRows(batch));
    if (!taken) return;
    const prefix = batch.writes.find(({ id }) => id === taken.entry_id)?.prefix ?? '';
    throw new ValueTaken(prefix + taken.field);
  }

  private async announce(
    context: CallerContext,
    { type, writes }: Batch,
    inserted: Entry[],
  ): Promise<EntryDto[]> {
    const entries: EntryDto[] = [];
    const yielder = new Yielder();
    for (const [at, entry] of inserted.entries()) {
      entries.push(toEntryDto(type, entry, (writes[at] as Write).links));
      await yielder.yieldIfDue();
    }
    const changes = entries.map(({ id, data }) => ({ id, data, oldData: null }));
    await this.announcer.announce('entry.create', context, type, changes);
    return entries;
  }
}

async function read(type: ContentType, items: Item[]): Promise<Batch> {
  const defaults = defaultsOf(type.fields);
  const batch: Batch = { type, defaults, problems: new Problems(), writes: [] };
  const yielder = new Yielder();
  for (const { data, prefix } of items) {
    if (batch.problems.isFull) break;
    const problems = batch.problems.within(prefix);
    const input = await new EntryInputReader(type, problems, yielder).readWhole(data);
    batch.writes.push({ ...input, id: newId(), prefix, problems });
  }
  return batch;
}

function withDefaults(given: MemberChanges, defaults: Members): MemberChanges {
  const values = new Map(given);
  for (const [name, value] of defaults) if (!values.has(name)) values.set(name, value);
  return values;
}

function* newEntries({ writes, defaults }: Batch): Generator<Entry> {
  for (const { id, status = 'published', values } of writes) {
    const time = now();
    const data = joinMembers(withDefaults(values, defaults));
    yield {
      id,
      status,
      version: 1,
      data,
      pending: NOTHING_PENDING,
      createdAt: time,
      updatedAt: time,
    };
  }
}

function* indexRows({ type, writes, defaults }: Batch): Generator<ValueRow> {
  for (const { id, values, links } of writes) {
    yield* valueRows(type, type.fields, id, { values: withDefaults(values, defaults), links });
  }
}
