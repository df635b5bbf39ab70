import type { WebhookEvent } from '../../../shared/webhook-events.js';
import { isBelongsTo, isRelation, privateNamesOf } from '../../content-types/content-type.model.js';
import { STATUS, componentsIn, type ContentType } from '../../content-types/content-type.model.js';
import type { EntryEvent } from '../../entries/entry.events.js';
import type { Links } from '../../entries/entry.model.js';
import type { JsonText } from '../../entries/json/json-text.js';
import { onlyMembers, splitMembers, withMembers } from '../../entries/json/members.js';
import { withoutPrivateNested } from '../../entries/reading/entry-view.js';
import { inGroupsOf } from '../../entries/storage/batches.js';
import { entriesPerQuery, type LinkRepository } from '../../entries/storage/link.repository.js';

/** A webhook that hears of a write. */
export interface Listener {
  readonly id: string;
  readonly event: WebhookEvent;
  /** Its `event` is not the one that describes the action best. */
  readonly isFallback: boolean;
  readonly includesPrivate: boolean;
  readonly turn: number;
}

/** What one payload says of an entry or a file, and who gets it. The data is JSON text. */
export interface Notice {
  readonly id: string;
  readonly data: string | null;
  readonly oldData: string | null;
  readonly listeners: readonly Listener[];
}

/** In batches that are bounded by their bytes. Each `many_to_many` field is added, as a list of ids. */
export async function* entryNotices(
  { type, contents }: EntryEvent,
  listeners: readonly Listener[],
  linkRepository: LinkRepository,
): AsyncGenerator<Notice[]> {
  const fields = type.fields.filter(isRelation).filter((field) => !isBelongsTo(field));
  const withLinks = (data: JsonText | null, links: Links): string | null => {
    const lists = fields.map((field) => [field.name, JSON.stringify(links.get(field))] as const);
    return data && withMembers(data.toString(), new Map(lists));
  };
  for await (const all of contents()) {
    // The publish or unpublish that follows an update reaches the listeners of `after_update` too.
    const told = all.filter(({ followedBy }) => !followedBy);
    for (const changes of inGroupsOf(entriesPerQuery(fields), told)) {
      const ids = changes.map(({ id }) => id);
      const stored = await linkRepository.of(ids, fields);
      yield changes.flatMap(({ id, data, oldData, links, oldLinks }) => {
        const notice = {
          id,
          data: withLinks(data, links ?? stored(id)),
          oldData: withLinks(oldData, oldLinks ?? stored(id)),
          listeners,
        };
        return byPrivacy(type, withoutFalsePublish(notice));
      });
    }
  }
}

/** Creating or deleting a draft publishes or unpublishes nothing. */
function withoutFalsePublish(notice: Notice): Notice {
  const { data, oldData, listeners } = notice;
  const closest = listeners.filter(({ isFallback }) => !isFallback);
  if (closest.length === listeners.length || (data && oldData)) return notice;
  const isDraft = splitMembers(data ?? oldData ?? '{}').get(STATUS) === '"draft"';
  return isDraft ? { ...notice, listeners: closest } : notice;
}

/** One notice for the listeners that get the type's private fields, and one for the others. */
function byPrivacy(type: ContentType, notice: Notice): Notice[] {
  const hidden = privateNamesOf(type);
  const isOpen = [type, ...componentsIn(type.fields)].every(
    (each) => privateNamesOf(each).size === 0,
  );
  const getsAll = ({ includesPrivate }: Listener): boolean => includesPrivate || isOpen;
  const shown = (json: string | null): string | null =>
    json &&
    withoutPrivateNested(
      type,
      onlyMembers(json, (name) => !hidden.has(name)),
    );
  const { id, data, oldData, listeners } = notice;
  const [full, others] = [listeners.filter(getsAll), listeners.filter((each) => !getsAll(each))];
  return [
    ...(full.length > 0 ? [{ ...notice, listeners: full }] : []),
    ...(others.length > 0
      ? [{ id, data: shown(data), oldData: shown(oldData), listeners: others }]
      : []),
  ];
}
