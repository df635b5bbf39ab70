import type { Entry, Pending, Status } from '../entry.model.js';

/** The state of one translation. Its values are in the entry's data, under names like `title@fr`. */
export interface Translation {
  status: Status;
  pending: Pending;
  /** The fields whose value in the default locale has changed since they were translated. */
  outdated: string[];
  /** Those of `outdated` that its draft has translated again. */
  reviewed: string[];
}

/** By locale. The default locale is the entry itself, and is never among them. */
export type Translations = Readonly<Record<string, Translation>>;

/** The entry's own state, while {@link asTranslation} has put a translation's in its place. */
export interface Translating {
  locale: string;
  own: Pick<Entry, 'status' | 'pending' | 'publishedAt'>;
}

export const newTranslation = (status: Status): Translation => ({
  status,
  pending: { hasDraft: false },
  outdated: [],
  reviewed: [],
});

/** The members have a fixed order, since queries find a translation's state by its text. */
export function encodeTranslations(translations: Translations): string {
  const ordered = Object.entries(translations).map(
    ([locale, { status, pending, outdated, reviewed }]) => {
      const { hasDraft, schedule, publishError } = pending;
      return [
        locale,
        { status, pending: { hasDraft, schedule, publishError }, outdated, reviewed },
      ] as const;
    },
  );
  return JSON.stringify(Object.fromEntries(ordered));
}

/** When the first of the translations' schedules is due. */
export function firstDue(translations: Translations = {}): string | null {
  const times = Object.values(translations).flatMap((one) => one.pending.schedule?.publishAt ?? []);
  return times.sort()[0] ?? null;
}

/**
 * The entry with one translation's `status` and `pending` in place of its own, so that the code
 * which drafts, schedules and publishes entries does the same for a translation.
 */
export function asTranslation(entry: Entry, locale: string): Entry {
  const { status, pending } = entry.translations?.[locale] ?? newTranslation(entry.status);
  const own = { status: entry.status, pending: entry.pending, publishedAt: entry.publishedAt };
  return { ...entry, status, pending, translating: { locale, own } };
}

/** Undoes {@link asTranslation}, and keeps what has changed since. */
export function asStored(entry: Entry): Entry {
  if (!entry.translating) return entry;
  const { status, pending, translating } = entry;
  const { translations } = withTranslation(
    entry,
    (known) => known && { ...known, status, pending },
  );
  return { ...entry, ...translating.own, translations, translating: undefined };
}

/** The locale that the entry's draft and revisions are kept under. It is empty for the entry itself. */
export const storedLocaleOf = (entry: Entry): string => entry.translating?.locale ?? '';

/** The translation that is being written, if it exists. */
export const heldTranslation = ({ translating, translations }: Entry): Translation | undefined =>
  translating && translations?.[translating.locale];

export const isNewTranslation = (entry: Entry): boolean =>
  entry.translating !== undefined && !heldTranslation(entry);

/** Replaces the translation that is being written, or with undefined removes it. */
export function withTranslation(
  entry: Entry,
  change: (known: Translation | undefined) => Translation | undefined,
): Entry {
  if (!entry.translating) return entry;
  const { [entry.translating.locale]: known, ...others } = entry.translations ?? {};
  const changed = change(known);
  if (!known && !changed) return entry;
  const translations = changed
    ? { ...entry.translations, [entry.translating.locale]: changed }
    : others;
  return { ...entry, translations };
}

export function mapTranslations(
  translations: Translations,
  change: (translation: Translation, locale: string) => Translation | undefined,
): Translations {
  return Object.fromEntries(
    Object.entries(translations).flatMap(([locale, translation]) => {
      const changed = change(translation, locale);
      return changed ? [[locale, changed]] : [];
    }),
  );
}

/** An entry that comes back from the bin has no schedule, and neither have its translations. */
export function withoutSchedules(entry: Entry): Entry {
  if (!entry.translations) return entry;
  const translations = mapTranslations(entry.translations, (translation) => ({
    ...translation,
    pending: { ...translation.pending, schedule: undefined },
  }));
  return { ...entry, translations };
}
