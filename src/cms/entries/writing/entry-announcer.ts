import { Injectable } from '@nestjs/common';
import { titleField } from '../../../shared/entry-title.js';
import { isRelation, type ContentType } from '../../content-types/content-type.model.js';
import { translationOf } from '../../content-types/locales/localized-types.js';
import { WriteEvents, type Actor, type Changes } from '../../platform/events/write-events.js';
import { forEachYielding } from '../../platform/yielder.js';
import type { Group } from '../deleting/deletion-plan.js';
import type { EntryAction, EntryChange, EntryEvent } from '../entry.events.js';
import type { Links } from '../entry.model.js';
import { EntryHooks } from '../hooks/entry-hooks.js';
import { splitMembers } from '../json/members.js';
import { toEntryDto } from '../reading/entry-view.js';
import { inBatches, inGroupsOf } from '../storage/batches.js';
import { EntryRepository } from '../storage/entry.repository.js';
import { LinkRepository, entriesPerQuery } from '../storage/link.repository.js';

/** Titles are text of any length, and a thousand are in memory at once. */
const MAX_TITLE_LENGTH = 200;

/** An entry's links before and after an action, given the stored ones. No `after` means deleted. */
type LinksAround = (stored: Links) => [before: Links, after?: Links];

/** Emits the events of entries, each with the entries' titles, and then runs `@AfterWrite` hooks. */
@Injectable()
export class EntryAnnouncer {
  constructor(
    private readonly events: WriteEvents,
    private readonly entries: EntryRepository,
    private readonly links: LinkRepository,
    private readonly hooks: EntryHooks,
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
    await forEachYielding(changes, (change) => names.push(titleIn(type, change)));
    const ids = changes.map(({ id }) => id);
    const contents = (): Iterable<EntryChange[]> => inBatches(changes, lengthOf);
    const locale = translationOf(type);
    const noted = locale ? { ...audited, locale: { from: null, to: locale } } : audited;
    await this.events.emit({ action, actor, ids, names, changes: noted, type, contents });
    await this.hooks.after(action, actor, type, changes);
  }

  /** For entries that are read only if a subscriber asks. Their rows must still be there. */
  async announceStored(
    action: EntryAction,
    actor: Actor,
    { type, ids }: Group,
    linksAround?: LinksAround,
  ): Promise<void> {
    const field = titleField(type);
    const titles = field && (await this.entries.startsOf(ids, field.name, MAX_TITLE_LENGTH));
    const names = ids.map((id) => asTitle(titles?.get(id)));
    const contents: EntryEvent['contents'] = () =>
      linksAround ? this.read({ type, ids }, linksAround) : [];
    await this.events.emit({ action, actor, ids, names, type, contents });
  }

  private async *read(
    { type, ids }: Group,
    linksAround: LinksAround,
  ): AsyncGenerator<EntryChange[]> {
    const fields = type.fields.filter(isRelation);
    for (const some of inGroupsOf(entriesPerQuery(fields), ids)) {
      const linksOf = await this.links.of(some, fields);
      for await (const entries of this.entries.inBatches(some)) {
        yield entries.map((entry) => {
          const [before, after] = linksAround(linksOf(entry.id));
          const data = after ? toEntryDto(type, entry, after).data : null;
          const oldData = toEntryDto(type, entry, before).data;
          return { id: entry.id, data, oldData, links: after, oldLinks: before };
        });
      }
    }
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
