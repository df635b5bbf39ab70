import { sql, type RawBuilder } from 'kysely';
import { findField, isRelation } from '../../content-types/content-type.model.js';
import type { ContentType, Field, RelationField } from '../../content-types/content-type.model.js';
import {
  isLocalized,
  isTranslatedName,
  splitName,
  storedType,
  translatedName,
  type LocaleView,
} from '../../content-types/locales/localized-types.js';
import { hasValue } from '../../content-types/values/json.js';
import { STATUSES, type Entry, type EntryInput, type Links, type Status } from '../entry.model.js';
import { joinMembers, splitMembers, type Members } from '../json/members.js';
import { asStored, type Translations } from './translation.model.js';

// A localized field has the first value along its view's chain, and else the default locale's.
// Responses and the index apply that rule in JavaScript, and filters in SQL. Both are in this file.

const mayBeUnpublished = (view: LocaleView, locale: string): boolean =>
  view.withUnpublished && locale === view.locale;

/** The locales of a view's chain in which the entry has a translation that the view shows. */
export function shownLocales(view?: LocaleView, translations: Translations = {}): string[] {
  return (view?.chain ?? []).filter((locale) => {
    const status = translations[locale]?.status;
    return status === 'published' || (status && view && mayBeUnpublished(view, locale));
  });
}

/** Stored members as they read with these locales' translations, and without any other. */
export function resolveMembers(type: ContentType, stored: Members, locales: string[]): Members {
  const members = new Map([...stored].filter(([name]) => !isTranslatedName(name)));
  for (const { name, localized } of type.fields) {
    if (!localized) continue;
    const json = locales.map((locale) => stored.get(translatedName(name, locale))).find(hasValue);
    if (json) members.set(name, json);
  }
  return members;
}

/** An entry's data in the type's locale. */
export function dataIn(type: ContentType, entry: Entry): string {
  if (!entry.translations) return entry.data;
  const locales = shownLocales(type.view, asStored(entry).translations);
  return joinMembers(resolveMembers(type, splitMembers(entry.data), locales));
}

/** The field of the stored type that holds one locale's links. */
export const translatedRelation = (
  type: ContentType,
  field: Field,
  locale: string,
): RelationField =>
  findField(storedType(type), translatedName(field.name, locale)) as RelationField;

/** Links by the type's own fields, given those or the stored type's. */
export function linksIn(type: ContentType, entry: Entry, links: Links): Links {
  if (!isLocalized(type)) return links;
  const locales = shownLocales(type.view, asStored(entry).translations);
  const resolved: Links = new Map();
  for (const field of type.fields.filter(isRelation)) {
    const translated = (field.view ? locales : [])
      .map((locale) => links.get(translatedRelation(type, field, locale)))
      .find((ids) => ids?.length);
    const ids =
      links.get(field) ??
      translated ??
      links.get(findField(storedType(type), field.name) as RelationField);
    if (ids) resolved.set(field, ids);
  }
  return resolved;
}

/** The links that a draft changes, by the type's own fields. `present` has the stored ones. */
export function draftedLinksIn(
  type: ContentType,
  entry: Entry,
  present: Links,
  { links }: EntryInput,
): Links {
  const changed = [...links.keys()].map(({ name }) => splitName(name).name);
  const all = linksIn(type, entry, new Map([...present, ...links]));
  return new Map([...all].filter(([{ name }]) => changed.includes(name)));
}

type Sql = RawBuilder<unknown>;

/** Whether the nearest row of `entries` has this translation. Null counts as false. */
export function hasTranslation(locale: string, status?: Status): RawBuilder<boolean> {
  return sql`translations like ${`%"${locale}":{${status ? `"status":"${status}"` : ''}%`}`;
}

/** Whether that translation has a draft, or a schedule. */
export function hasPending(locale: string, what: 'draft' | 'schedule'): Sql {
  const ends = what === 'draft' ? ['true'] : ['true,"schedule"', 'false,"schedule"'];
  const tests = STATUSES.flatMap((status) =>
    ends.map(
      (end) =>
        sql`translations like ${`%"${locale}":{"status":"${status}","pending":{"hasDraft":${end}%`}`,
    ),
  );
  return sql`(${sql.join(tests, sql` or `)})`;
}

const showsTranslation = (view: LocaleView, locale: string): RawBuilder<boolean> =>
  hasTranslation(locale, mayBeUnpublished(view, locale) ? undefined : 'published');

/** Every name under which the value of a field can be stored, in the order of its view. */
export const storedNamesOf = ({ name, view }: Field): string[] => [
  ...(view?.chain ?? []).map((locale) => translatedName(name, locale)),
  name,
];

/** The name under which a write in the field's view stores its value. */
export const storedNameOf = (field: Field): string => storedNamesOf(field)[0] as string;

/** A field's value in the nearest row of `entries`. `member` must be null where there is none. */
export function valueIn({ name, view }: Field, member: (name: string) => Sql): Sql {
  if (!view) return member(name);
  const translated = view.chain.map(
    (locale) =>
      sql`case when ${showsTranslation(view, locale)} then ${member(translatedName(name, locale))} end`,
  );
  return sql`coalesce(${sql.join(translated)}, ${member(name)})`;
}

/** Whether the nearest row of `entry_links` is one of the field's links in its view. */
export function isLinkOf(field: Field): RawBuilder<boolean> {
  const { name, view } = field;
  const [column, entryId] = [sql`entry_links.field`, sql`entry_links.entry_id`];
  if (!view) return sql`${column} = ${name}`;
  const translated = view.chain.map(
    (locale) => sql`(select translated.field from entry_links as translated
      where translated.entry_id = ${entryId} and translated.field = ${translatedName(name, locale)}
        and (select ${showsTranslation(view, locale)} from entries as holder where holder.id = ${entryId})
      limit 1)`,
  );
  return sql`(${column} in (${sql.join(storedNamesOf(field))})
    and ${column} = coalesce(${sql.join(translated)}, ${name}))`;
}
