import { Injectable } from '@nestjs/common';
import { titleField } from '../../../shared/entry-title.js';
import type { ContentType } from '../../content-types/content-type.model.js';
import { WriteEvents, type Actor, type Changes } from '../../platform/events/write-events.js';
import { Yielder } from '../../platform/yielder.js';
import type { EntryAction, EntryChange, EntryWrite } from '../entry.events.js';
import { splitMembers } from '../json/members.js';
import { inBatches } from '../storage/batches.js';
import { EntryRepository } from '../storage/entry.repository.js';
import type { Group } from '../deleting/deletion-plan.js';

/** Titles are text of any length, and a thousand are in memory at once. */
const MAX_TITLE_LENGTH = 200;

/** Emits the events of entries, each with the entries' titles. */
@Injectable()
export class EntryAnnouncer {
  constructor(
    private readonly events: WriteEvents,
    private readonly entries: EntryRepository,
  ) {}

  /** For a writer that has the entries' data at hand. */
  async announce(
    action: EntryAction,
    actor: Actor,
    type: ContentType,
    changes: EntryChange[],
    audited?: Changes,
  ): Promise<void> {
    const names: (string | undefined)[] = [];
    const yielder = new Yielder();
    for (const change of changes) {
      names.push(titleIn(type, change));
      await yielder.yieldIfDue();
    }
    const ids = changes.map(({ id }) => id);
    const contents = (): Iterable<EntryChange[]> => inBatches(changes, lengthOf);
    await this.events.emit({ action, actor, ids, names, changes: audited, type, contents });
  }

  /** For entries that are read only if a subscriber asks. Their rows must still be there. */
  async announceStored(
    action: EntryAction,
    actor: Actor,
    { type, ids }: Group,
    contents: EntryWrite['contents'],
  ): Promise<void> {
    const field = titleField(type);
    const titles = field && (await this.entries.startsOf(ids, field.name, MAX_TITLE_LENGTH));
    const names = ids.map((id) => asTitle(titles?.get(id)));
    await this.events.emit({ action, actor, ids, names, type, contents });
  }
}

function titleIn(type: ContentType, { data, oldData }: EntryChange): string | undefined {
  const field = titleField(type);
  const json = field && splitMembers(String(data ?? oldData)).get(field.name);
  if (!json?.startsWith('"')) return undefined;
  const start = (JSON.parse(json) as string).slice(0, 2 * MAX_TITLE_LENGTH);
  return asTitle(Array.from(start).slice(0, MAX_TITLE_LENGTH).join(''));
}

const asTitle = (text: string | null | undefined): string | undefined =>
  text?.trim() ? text : undefined;

const lengthOf = ({ data, oldData }: EntryChange): number =>
  String(data).length + String(oldData).length;
