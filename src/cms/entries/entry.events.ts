import type { ContentType } from '../content-types/content-type.model.js';
import type { Action } from '../platform/events/write-events.js';
import type { Links } from './entry.model.js';
import type { JsonText } from './json/json-text.js';

/** One entry's `data` on either side of an action, as an editor reads it. */
export interface EntryChange {
  id: string;
  /** Null once it is deleted. */
  data: JsonText | null;
  /** Null if it is new, or back from the deleted. */
  oldData: JsonText | null;
  /** The links after and before the action. One that is absent is as stored during the event. */
  links?: Links;
  oldLinks?: Links;
  /** Of an update that changes `_status`: the event that tells of the same change next. */
  followedBy?: 'entry.publish' | 'entry.unpublish';
}

export interface EntryEvent {
  type: ContentType;
  /** In batches that are bounded by their bytes. It may query, so use it up in the subscriber. */
  contents: () => Iterable<EntryChange[]> | AsyncIterable<EntryChange[]>;
}

export type EntryAction = Extract<Action, `entry.${string}`>;

/** The actions that change an entry's `data`. The others change its `version` and what is pending. */
export const ENTRY_CHANGES = [
  'entry.create',
  'entry.update',
  'entry.delete',
  'entry.undelete',
  'entry.unlink',
  'entry.relink',
  'entry.publish',
  'entry.unpublish',
] as const;

declare module '../platform/events/write-events.js' {
  interface Writes {
    'entry.create': EntryEvent;
    /** If it changes `_status`, a publish or an unpublish follows. */
    'entry.update': EntryEvent;
    /** The changes of a draft go live with it, and are no update of their own. */
    'entry.publish': EntryEvent;
    'entry.unpublish': EntryEvent;
    /** A cascade emits one for each batch of each type that it reaches, before any row goes. */
    'entry.delete': EntryEvent;
    'entry.undelete': EntryEvent;
    /** The entries lose links, since their targets are being deleted. */
    'entry.unlink': EntryEvent;
    /** The entries get links back, since their targets were undeleted. */
    'entry.relink': EntryEvent;
    /** The entries leave the bin for good. It has no `contents`. */
    'entry.erase': EntryEvent;
    'entry.save_draft': EntryEvent;
    'entry.discard_draft': EntryEvent;
    'entry.schedule': EntryEvent;
    'entry.unschedule': EntryEvent;
    /** Its schedule came due, and publishing was refused. */
    'entry.publish_failed': EntryEvent;
  }
}
