import { NotFoundException } from '@nestjs/common';
import { defaultsOf, findField, type ContentType } from '../../content-types/content-type.model.js';
import { LocaleRefused, enabledLocale } from '../../content-types/locales/locale-settings.js';
import {
  inLocale,
  isLocalized,
  localesOf,
  sourceOf,
  splitName,
  translatedName,
  translationOf,
} from '../../content-types/locales/localized-types.js';
import { canonical, hasValue } from '../../content-types/values/json.js';
import { Problems } from '../../content-types/values/problems.js';
import { ValidationFailed } from '../../platform/errors/validation-failed.js';
import type { Entry, EntryInput, HeldEntry, Links } from '../entry.model.js';
import { joinMembers, splitMembers } from '../json/members.js';
import { translatedRelation } from './fallback.js';
import {
  heldTranslation,
  mapTranslations,
  newTranslation,
  withTranslation,
  type Translation,
  type Translations,
} from './translation.model.js';

/** The type that a write with this `locale` goes by, or the 422. */
export function typeToWrite(type: ContentType, given: unknown): ContentType {
  if (given === undefined) return type;
  const settings = localesOf(type);
  const locale = enabledLocale(settings, given, 'write');
  if (locale === settings.default_locale) return type;
  if (isLocalized(type)) return inLocale(type, locale, true);
  const reason = `names ${locale}, but ${type.name} has no localized field: leave it out`;
  throw new LocaleRefused('not_allowed', reason);
}

/** For a write that can't create a translation. */
export function assertTranslationExists(entry: Entry): void {
  if (!entry.translating || heldTranslation(entry)) return;
  throw new NotFoundException(`the entry has no translation into ${entry.translating.locale}`);
}

/** The part of an input that is a translation's, under the names that it is stored by. */
export function translatedInput(type: ContentType, input: EntryInput): EntryInput {
  const locale = translationOf(type);
  if (!locale) return input;
  const stored: EntryInput = { ...input, values: new Map(), links: new Map() };
  for (const [name, json] of input.values) {
    if (!findField(type, name)?.localized) continue;
    stored.values.set(translatedName(name, locale), hasValue(json) ? json : undefined);
  }
  for (const [field, ids] of input.links) {
    if (field.localized) stored.links.set(translatedRelation(type, field, locale), ids);
  }
  return stored;
}

/** The same, or the 422. A shared field may come with its present value, as in a response that is sent back. */
export function toStoredInput(
  { type, entry }: HeldEntry,
  present: Links,
  input: EntryInput,
): EntryInput {
  if (!entry.translating) return input;
  const members = splitMembers(entry.data);
  const problems = new Problems();
  const refuse = (name: string): void =>
    problems.add(name, 'not_localized', 'is shared by all locales: change it without locale');
  for (const [name, json = 'null'] of input.values) {
    if (findField(type, name)?.localized) continue;
    if (canonical(json) !== canonical(members.get(name) ?? 'null')) refuse(name);
  }
  for (const [field, ids] of input.links) {
    if (!field.localized && ids.join() !== present.get(field)?.join()) refuse(field.name);
  }
  problems.throwIfAny();
  return translatedInput(type, input);
}

/** The stored input of an entry that is created in a locale other than the default. */
export function toNewTranslation(
  type: ContentType,
  input: EntryInput,
  problems: Problems,
): EntryInput {
  const { fields } = sourceOf(type);
  const defaults = defaultsOf(fields);
  for (const { name, localized, required } of fields) {
    if (!localized || !required || defaults.has(name)) continue;
    const advice = 'create the entry there, and then translate it';
    problems.add(name, 'required', `is required in ${localesOf(type).default_locale}: ${advice}`);
  }
  const { values, links } = translatedInput(type, input);
  const sharedValues = [...input.values].filter(([name]) => !findField(type, name)?.localized);
  const sharedLinks = [...input.links].filter(([field]) => !field.localized);
  return {
    ...input,
    values: new Map([...sharedValues, ...values]),
    links: new Map([...sharedLinks, ...links]),
  };
}

/** An input that takes every value and link from the translation that is being written. */
export function emptying({ entry }: HeldEntry, present: Links): EntryInput {
  const isOwn = (name: string): boolean => splitName(name).locale === entry.translating?.locale;
  const names = [...splitMembers(entry.data).keys()].filter(isOwn);
  const linked = [...present].filter(([{ name }, ids]) => isOwn(name) && ids.length > 0);
  return {
    values: new Map(names.map((name) => [name, undefined])),
    links: new Map(linked.map(([field]) => [field, []])),
  };
}

/** A translation's own values as an object, by the names of their fields. */
export function ownValuesOf({ data, translating }: Entry): string {
  const own = [...splitMembers(data)].flatMap(([stored, json]) => {
    const { name, locale } = splitName(stored);
    return locale === translating?.locale ? [[name, json] as const] : [];
  });
  return joinMembers(new Map(own));
}

/** Runs checks of stored names for a translation, whose refusals name `title` and not `title@fr`. */
export function withPlainNames<T>(type: ContentType, checks: Promise<T>): Promise<T> {
  const locale = translationOf(type);
  if (!locale) return checks;
  const plain = (text: string): string => text.replace(translatedName('', locale), '');
  return checks.catch((error: unknown) => {
    if (!(error instanceof ValidationFailed)) throw error;
    throw new ValidationFailed(
      error.errors.map((each) => ({
        ...each,
        field: plain(each.field),
        message: plain(each.message),
      })),
    );
  });
}

const namesIn = ({ values, links }: EntryInput): string[] => [
  ...values.keys(),
  ...[...links.keys()].map(({ name }) => name),
];

/**
 * Creates the translation if it is new, and takes the fields that the input names as up to date,
 * changed or not. It returns the same entry if there is nothing to note.
 */
export function withReviewed(entry: Entry, input: EntryInput, into: 'live' | 'draft'): Entry {
  if (!entry.translating) return entry;
  const known = heldTranslation(entry);
  if (!known) {
    const status = into === 'draft' ? 'draft' : entry.status;
    return withTranslation({ ...entry, status }, () => newTranslation(status));
  }
  const named = namesIn(input);
  const open = into === 'draft' ? without(known.outdated, known.reviewed) : known.outdated;
  const done = open.filter((name) => named.includes(name));
  if (done.length === 0) return entry;
  return withTranslation(entry, () =>
    into === 'draft'
      ? { ...known, reviewed: [...known.reviewed, ...done] }
      : { ...known, outdated: without(known.outdated, done) },
  );
}

/** What a translation's draft had reviewed counts once that is published, and not once it is dropped. */
export function withDraftEnded(entry: Entry, how: 'published' | 'dropped'): Entry {
  const end = ({ outdated, reviewed, ...rest }: Translation): Translation => ({
    ...rest,
    outdated: how === 'published' ? without(outdated, reviewed) : outdated,
    reviewed: [],
  });
  return withTranslation(entry, (known) => known && end(known));
}

/** The translations after these changes, each outdated in the changed fields that it translates. */
export function outdatedBy(
  { type, entry }: HeldEntry,
  present: Links,
  changes: EntryInput,
): Translations | undefined {
  if (entry.translating || !entry.translations) return entry.translations;
  const members = splitMembers(entry.data);
  const changed = namesIn(changes)
    .flatMap((name) => findField(type, name) ?? [])
    .filter((field) => field.localized);
  return mapTranslations(entry.translations, (translation, locale) => {
    const names = changed
      .filter(
        (field) =>
          translation.pending.hasDraft ||
          hasValue(members.get(translatedName(field.name, locale))) ||
          present.get(translatedRelation(type, field, locale))?.length,
      )
      .map(({ name }) => name);
    const outdated = [...new Set([...translation.outdated, ...names])];
    return { ...translation, outdated, reviewed: without(translation.reviewed, names) };
  });
}

const without = (names: string[], others: string[]): string[] =>
  names.filter((name) => !others.includes(name));
