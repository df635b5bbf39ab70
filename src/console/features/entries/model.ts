import { titleOf } from '../../../shared/entry-title.js';
import { route } from '../../api/client.js';
import type { ContentType, Definition, Entry } from '../../api/types.js';
import { PATHS } from '../../app/paths.js';
import type { Crumb } from '../../ui/page.js';

export const entryFormName = (id: string, locale?: string): string =>
  locale ? `entry.${id}.${locale}` : `entry.${id}`;

export const typeLabel = (type: Definition): string => type.display_name || type.name;

export const entriesRoute = (type: string): string => route`/entries/${type}`;
export const entriesPage = (type: string): string => PATHS.entries + route`/${type}`;

export const entryRoute = (type: string, id: string): string => route`/entries/${type}/${id}`;
export const entryPage = (type: string, id: string): string => entriesPage(type) + route`/${id}`;

export const ENTRIES_TRAIL: readonly Crumb[] = ['Content', { label: 'Entries', to: PATHS.entries }];
export const trailOf = (type: ContentType, list = entriesPage(type.name)): Crumb[] => [
  ...ENTRIES_TRAIL,
  // The list of a single type leads back to its entry.
  type.single ? typeLabel(type) : { label: typeLabel(type), to: list },
];

export const valueOf = (data: Entry['data'], name: string): unknown =>
  Object.hasOwn(data, name) ? data[name] : undefined;

export const entryTitle = (type: ContentType, entry: Pick<Entry, 'id' | 'data'>): string =>
  titleOf(type, entry.data) ?? entry.id;

export const isHidden = (entry: Pick<Entry, 'data'>): boolean => entry.data._status === 'draft';
