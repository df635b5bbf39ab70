import { Injectable } from '@nestjs/common';
import { isRelation, type ContentType } from '../../content-types/content-type.model.js';
import { Problems } from '../../content-types/values/problems.js';
import { Config } from '../../platform/config/config.js';
import type { CallerContext } from '../../platform/context/caller-context.js';
import { now } from '../../platform/database/tables.js';
import { ValidationFailed } from '../../platform/errors/validation-failed.js';
import type { EntryDto } from '../entries.dto.js';
import type { EntryChange } from '../entry.events.js';
import type { Author, Entry, EntryInput, Links, Pending, Status, Writer } from '../entry.model.js';
import { EntryIndex } from '../indexing/entry-index.js';
import { EntryInputReader, type Data } from '../input/entry-input.js';
import { splitMembers, withMembers } from '../json/members.js';
import { toEntryDto } from '../reading/entry-view.js';
import { EntryRepository } from '../storage/entry.repository.js';
import { LinkRepository } from '../storage/link.repository.js';
import { RevisionRepository } from '../storage/revision.repository.js';
import { ValueIndex, valueRows } from '../storage/value-index.js';
import { EntryAnnouncer } from './entry-announcer.js';
import { EntryLocks, type EntryAddress, type HeldEntry } from './entry-locks.js';
import { LinkTargets } from './link-targets.js';
import { ValueTaken } from './value-taken.js';
import { shownToWriter } from './write-answer.js';

/** Updates could otherwise grow an entry without end, a field at a time. */
const MAX_ENTRY_BYTES = 8 * 2 ** 20;

/** Says what to change, given the entry as it is once no one else can change it. */
export type Edit = (type: ContentType, entry: Entry, links: Links) => Promise<EntryInput>;

interface Applied {
  input: EntryInput;
  after: EntryDto;
  change: EntryChange;
}

@Injectable()
export class EntryUpdater {
  constructor(
    private readonly locks: EntryLocks,
    private readonly entries: EntryRepository,
    private readonly values: ValueIndex,
    private readonly entryIndex: EntryIndex,
    private readonly links: LinkRepository,
    private readonly targets: LinkTargets,
    private readonly revisions: RevisionRepository,
    private readonly announcer: EntryAnnouncer,
    private readonly config: Config,
  ) {}

  /** Changes the fields that `data` names. */
  update(context: CallerContext, at: EntryAddress, data: Data): Promise<EntryDto> {
    return this.edit(context, at, (type, entry) => readChanges(type, entry, data));
  }

  edit(context: CallerContext, at: EntryAddress, edit: Edit): Promise<EntryDto> {
    return this.locks.holding(context, at, (held) => this.editHeld(context, held, edit));
  }

  async editHeld(context: CallerContext, held: HeldEntry, edit: Edit): Promise<EntryDto> {
    const { type, entry } = held;
    const { input, after, change } = await this.apply(context, held, edit, context);
    const { status = entry.status } = input;
    const followedBy = status === entry.status ? undefined : actionFor(status);
    await this.announcer.announce('entry.update', context, type, [{ ...change, followedBy }]);
    if (followedBy) await this.announcer.announce(followedBy, context, type, [change]);
    return shownToWriter(context, type, input, after);
  }

  /** Every update goes through here: it keeps a revision and applies the change. The caller announces it. */
  async apply(
    writer: Writer,
    { type, entry }: HeldEntry,
    edit: Edit,
    author: Author,
  ): Promise<Applied> {
    const { id } = entry;
    const present = (await this.links.of([id], type.fields.filter(isRelation)))(id);
    const input = await edit(type, entry, present);
    const status = input.status ?? entry.status;
    const updated: Entry = {
      ...entry,
      status,
      version: entry.version + 1,
      data: withMembers(entry.data, input.values),
      pending: pendingOnce(status, entry),
      updatedAt: now(),
    };
    this.assertFits(entry, updated.data);
    await this.targets.holdAdded(writer, type, present, input);
    await this.reindex(type, updated, input);

    const before = toEntryDto(type, entry, present);
    this.revisions.keep(entry, before.data.toString(), present, author);
    await this.links.replace(id, input.links);
    this.entries.update(updated);
    const after = toEntryDto(type, updated, new Map([...present, ...input.links]));
    return { input, after, change: { id, data: after.data, oldData: before.data } };
  }

  /** An entry that is too large already can still be changed, as long as it doesn't grow. */
  assertFits(entry: Entry, data: string): void {
    const most = Math.max(MAX_ENTRY_BYTES, this.config.get('MAX_BODY_BYTES'));
    const bytes = Buffer.byteLength(data);
    if (bytes <= most || bytes <= Buffer.byteLength(entry.data)) return;
    const message = `data would take the entry over ${most} bytes, the most that one holds`;
    throw ValidationFailed.of('data', 'too_long', message);
  }

  async reindex(type: ContentType, entry: Entry, input: EntryInput): Promise<void> {
    const { id } = entry;
    const named = type.fields.filter((field) =>
      isRelation(field) ? input.links.has(field) : input.values.has(field.name),
    );
    const taken = await this.values.replace(id, named, valueRows(type, named, id, input));
    if (taken) throw new ValueTaken(taken.field);
    if (input.values.size > 0) await this.entryIndex.put(type, [entry]);
  }
}

/** A change of status ends a schedule, unless that has a draft left to publish. */
function pendingOnce(status: Status, { status: before, pending }: Entry): Pending {
  const stays = status === before || (status === 'published' && pending.hasDraft);
  return stays ? pending : { hasDraft: pending.hasDraft };
}

export const actionFor = (status: Status): 'entry.publish' | 'entry.unpublish' =>
  status === 'draft' ? 'entry.unpublish' : 'entry.publish';

/** Reads changes to an entry, or throws the 422. */
export async function readChanges(
  type: ContentType,
  entry: Entry,
  data: Data,
): Promise<EntryInput> {
  const problems = new Problems();
  const input = await new EntryInputReader(type, problems).readChanges(
    data,
    splitMembers(entry.data),
  );
  problems.throwIfAny();
  return input;
}
