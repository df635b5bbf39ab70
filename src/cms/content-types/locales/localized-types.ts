import type { ContentType, Definition, Field } from '../content-type.model.js';
import { FIRST_SETTINGS, chainOf, translatedLocales } from './locale-settings.js';
import type { LocaleSettings } from './locale-settings.js';

/**
 * How a type is read or written in one locale. It travels on the type, and on its localized fields,
 * so that code which passes those on needs no parameter for it.
 */
export interface LocaleView {
  locale: string;
  /** The translations to try before the default locale. It is empty for the default locale. */
  chain: string[];
  /** Whether the locale's own translation counts while it is unpublished. */
  withUnpublished: boolean;
}

/** No field's name has this character. */
const MARK = '@';

/** The name under which a translation stores a field's value or links, such as `title@fr`. */
export const translatedName = (name: string, locale: string): string => name + MARK + locale;

/** The locale is empty for a value of the entry itself. */
export function splitName(stored: string): { name: string; locale: string } {
  const [name = '', locale = ''] = stored.split(MARK);
  return { name, locale };
}

export const isTranslatedName = (stored: string): boolean => stored.includes(MARK);

export const localesOf = (type: ContentType): LocaleSettings => type.locales ?? FIRST_SETTINGS;

export const isLocalized = ({ fields }: Definition): boolean =>
  fields.some((field) => field.localized);

/** The type as it was defined, given it or one that was derived from it here. */
export const sourceOf = (type: ContentType): ContentType => type.source ?? type;

/** The locale of the translation that a type stands for. Undefined for the default locale. */
export const translationOf = ({ view }: ContentType): string | undefined => view?.chain[0];

const derived = new WeakMap<ContentType, Map<string, ContentType>>();

/** Links are keyed by their field, so a derived field must be the same object each time. */
function derive(
  type: ContentType,
  key: string,
  changes: (source: ContentType) => Partial<ContentType>,
): ContentType {
  const source = sourceOf(type);
  if (!isLocalized(source)) return source;
  const known = derived.get(source) ?? new Map<string, ContentType>();
  const made = known.get(key) ?? { ...source, ...changes(source), source };
  derived.set(source, known.set(key, made));
  return made;
}

/** A translation may lack any value, since the default locale has the required ones. */
const asOptional = (field: Field): Field =>
  ({ ...field, required: false, default: undefined }) as Field;

/** The type in an enabled locale. A type with no localized field is the same in all. */
export function inLocale(type: ContentType, locale: string, unpublished: boolean): ContentType {
  const withUnpublished = unpublished && type.with_draft_publish;
  return derive(type, `${locale} ${withUnpublished}`, (source) => {
    const view = { locale, chain: chainOf(localesOf(source), locale), withUnpublished };
    const inView = (field: Field): Field =>
      field.localized && view.chain.length > 0 ? { ...asOptional(field), view } : field;
    return { view, fields: source.fields.map(inView) };
  });
}

/** Every way to read the type that can differ from the default locale's. */
export function viewsOf(type: ContentType): ContentType[] {
  if (!isLocalized(type)) return [];
  const modes = type.with_draft_publish ? [false, true] : [false];
  return translatedLocales(localesOf(type)).flatMap((locale) =>
    modes.map((unpublished) => inLocale(type, locale, unpublished)),
  );
}

/**
 * The type as its entries are stored: with one more field for each localized field and locale. So
 * validation, `unique`, links, files and type changes treat translations like any other values.
 */
export function storedType(type: ContentType): ContentType {
  return derive(type, 'stored', (source) => {
    const localized = source.fields.filter((field) => field.localized);
    const translated = translatedLocales(localesOf(source)).flatMap((locale) =>
      localized.map((field) => ({
        ...asOptional(field),
        name: translatedName(field.name, locale),
      })),
    );
    return { fields: [...source.fields, ...translated] };
  });
}
