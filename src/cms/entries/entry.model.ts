import { NotFoundException } from '@nestjs/common';
import type { ContentType, RelationField } from '../content-types/content-type.model.js';
import type { CallerContext } from '../platform/context/caller-context.js';
import type { Grantee } from '../platform/context/rights.js';
import type { Actor } from '../platform/events/write-events.js';
import type { ExpectedVersions } from '../platform/http/versions.js';
import type { MemberChanges } from './json/members.js';
import type { Translating, Translations } from './locales/translation.model.js';

export const STATUSES = ['published', 'draft'] as const;

export type Status = (typeof STATUSES)[number];

/** What a stored entry can be: one that is deleted softly has no status. */
export const STATES = [...STATUSES, 'deleted'] as const;

export type State = (typeof STATES)[number];

/** The ids that relation fields point to, in order. */
export type Links = Map<RelationField, string[]>;

export type LinksByName = Map<string, string[]>;

export const byName = (links: Links): LinksByName =>
  new Map([...links].map(([{ name }, ids]) => [name, ids]));

/** What a revision holds: the entry before an update or an increment, or a draft that was replaced. */
export const REVISION_KINDS = ['update', 'increment', 'draft'] as const;

export type RevisionKind = (typeof REVISION_KINDS)[number];

/** What waits to be published. */
export interface Pending {
  hasDraft: boolean;
  schedule?: { publishAt: string; userId: string };
  /** Why the last schedule could not be kept. */
  publishError?: string;
}

export const NOTHING_PENDING: Pending = { hasDraft: false };

/** An entry without its relations, which are kept apart. */
export interface Entry {
  id: string;
  status: Status;
  /** Grows with every change, by one or more. */
  version: number;
  /** Its values by field name, as the JSON text that is stored. */
  data: string;
  pending: Pending;
  /** The user or API key that made it. Null if that is not known. */
  createdBy: string | null;
  /** When it was first published. */
  publishedAt?: string;
  createdAt: string;
  updatedAt: string;
  /** Absent if it was never translated, and only then can `data` be shown as it is stored. */
  translations?: Translations;
  translating?: Translating;
}

/** What a request sets. Whatever it doesn't name stays as it is. */
export interface EntryInput {
  values: MemberChanges;
  links: Links;
  status?: Status;
}

/** Who writes: a request's caller or, for a schedule, whoever set it. */
export type Writer = Actor & Grantee;

export type Author = Pick<CallerContext, 'userId' | 'name'>;

export function orNotFound<Found>(entry: Found | undefined): Found {
  if (!entry) throw new NotFoundException('entry not found');
  return entry;
}

/** The entry that a request writes, and the versions of it that the request may replace. */
export interface EntryAddress {
  type: string;
  id: string;
  expected: ExpectedVersions;
  /** As it was asked for. With a locale other than the default, the write is to that translation. */
  locale?: unknown;
}

/** An entry and its type, which nobody else can change until the transaction ends. */
export interface HeldEntry {
  type: ContentType;
  entry: Entry;
}
