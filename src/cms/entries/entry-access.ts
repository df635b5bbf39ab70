import { ForbiddenException, NotFoundException } from '@nestjs/common';
import { findField, memberNamesOf } from '../content-types/content-type.model.js';
import type { ContentType, Definition } from '../content-types/content-type.model.js';
import { ANONYMOUS, forbidden, rightsOf, rightsOn } from '../platform/context/rights.js';
import type { Action, Grantee, Owned } from '../platform/context/rights.js';
import { STATUSES, type Entry, type State, type Status } from './entry.model.js';

/** The entries of one type that a caller may read. */
export interface Visibility<Of extends State = State> {
  states: readonly Of[];
  /** Only the entries that this user made or, with `exceptPublished`, also every published one. */
  owner?: { id: string; exceptPublished: boolean };
}

type Named = Pick<Definition, 'name'>;

const PUBLISHED: readonly Status[] = ['published'];

export function visibleEntries(caller: Grantee, { name }: Named): Visibility<Status> {
  const onOthers = rightsOf(caller, name, 'others');
  if (onOthers.isEditor) return { states: STATUSES };
  // Without a sign-in, only a type with `public_read` gets past the catalog.
  if (caller.roles.includes(ANONYMOUS)) return { states: PUBLISHED };
  const onOwn = rightsOf(caller, name, 'own');
  if (!onOwn.actions.has('read')) return { states: [] };
  const exceptPublished = onOthers.actions.has('read');
  if (exceptPublished && !onOwn.isEditor) return { states: PUBLISHED };
  const states = onOwn.isEditor ? STATUSES : PUBLISHED;
  return { states, owner: { id: caller.userId, exceptPublished } };
}

/** The entries whose drafts the caller may read. */
export function editedEntries(caller: Grantee, { name }: Named): Visibility<Status> {
  if (rightsOf(caller, name, 'others').isEditor) return { states: STATUSES };
  const states = rightsOf(caller, name, 'own').isEditor ? STATUSES : [];
  return { states, owner: { id: caller.userId, exceptPublished: false } };
}

/** The same test as `isVisible` makes in SQL. */
export function includes(
  { states, owner }: Visibility,
  { status, createdBy }: Owned & { status: State },
): boolean {
  if (!states.includes(status)) return false;
  return !owner || owner.id === createdBy || (owner.exceptPublished && status === 'published');
}

/** The 403 or, for an entry that the caller may not read either, the 404. */
export function assertMayOn(
  caller: Grantee,
  type: Named,
  entry: Owned & { status: State },
  action: Action,
): void {
  const { actions, isEditor } = rightsOn(caller, type.name, entry);
  if (actions.has(action)) return;
  const isKnown = isEditor || (actions.has('read') && entry.status === 'published');
  throw isKnown ? forbidden(caller, type.name, action) : new NotFoundException('entry not found');
}

/** Without an entry: whether the caller may publish one that they make. */
export function mayPublish(caller: Grantee, { name }: Named, entry?: Owned): boolean {
  return rightsOn(caller, name, entry ?? { createdBy: caller.userId }).actions.has('publish');
}

/** @param change Begins the refusal, as in "deleting a published entry". */
export function assertMayPublish(
  caller: Grantee,
  type: Named,
  entry: Owned | undefined,
  change: string,
): void {
  if (mayPublish(caller, type, entry)) return;
  throw new ForbiddenException(
    `${change} changes what readers see, so it needs the action publish on ${type.name}`,
  );
}

/** A schedule publishes whatever the entry says by then. */
export function assertMayChangeScheduled(caller: Grantee, type: Named, entry: Entry): void {
  if (entry.pending.schedule) assertMayPublish(caller, type, entry, 'editing a scheduled entry');
}

/** Whether a mask covers a member of stored data. `fee:3`, which a rename set aside, goes with `fee`. */
export function isMasked(type: ContentType, mask: readonly string[], member: string): boolean {
  if (mask.length === 0) return false;
  const name = /^\w+/.exec(member)?.[0] ?? member;
  const field = findField(type, name);
  if (field) return memberNamesOf(field).some((each) => mask.includes(each));
  return mask.includes(name) || mask.includes(name.replace(/_id$/, ''));
}

/** The fields that the caller may not write: in this entry or, without one, in a new entry. */
export function writeMask(caller: Grantee, { name }: Named, entry?: Owned): readonly string[] {
  const { actions } = rightsOn(caller, name, entry ?? { createdBy: caller.userId });
  return actions.get(entry ? 'update' : 'create') ?? [];
}

/** Call it before the values are looked at, since a refusal of one could reveal the stored one. */
export function assertWritable(
  caller: Grantee,
  type: ContentType,
  entry: Owned | undefined,
  data: object,
): void {
  const mask = writeMask(caller, type, entry);
  const masked = mask.length > 0 && Object.keys(data).find((name) => isMasked(type, mask, name));
  if (masked) throw new ForbiddenException(`your role may not write ${masked} of ${type.name}`);
}
