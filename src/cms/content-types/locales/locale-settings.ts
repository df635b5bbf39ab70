import { ValidationFailed } from '../../platform/errors/validation-failed.js';

/** A tenant's locales. They are stored and returned in this shape. */
export interface LocaleSettings {
  default_locale: string;
  enabled_locales: string[];
  fallback_chain: string[];
}

export const FIRST_SETTINGS: LocaleSettings = {
  default_locale: 'en',
  enabled_locales: ['en'],
  fallback_chain: [],
};

export const MAX_LOCALES = 50;

/** A language with an optional script, region and variants. `Intl` would take `english` too. */
const TAG = /^[a-z]{2,3}(-[a-z\d]{2,8}){0,3}$/i;

/** The standard spelling of a language tag, such as `fr-CA` for `fr_ca`. Undefined if it is none. */
export function canonicalLocale(given: unknown): string | undefined {
  const tag = typeof given === 'string' ? given.trim().replaceAll('_', '-') : '';
  try {
    return TAG.test(tag) ? Intl.getCanonicalLocales(tag)[0] : undefined;
  } catch {
    return undefined;
  }
}

/** A tag and its shorter forms: `zh-Hant-TW`, `zh-Hant`, `zh`. */
function withParents(locale: string): string[] {
  const parts = locale.split('-');
  return parts.map((_, dropped) => parts.slice(0, parts.length - dropped).join('-'));
}

export const translatedLocales = (settings: LocaleSettings): string[] =>
  settings.enabled_locales.filter((locale) => locale !== settings.default_locale);

/** The translations that a read in this locale tries, in order, before the default locale. */
export function chainOf(settings: LocaleSettings, locale: string): string[] {
  const { default_locale, enabled_locales, fallback_chain } = settings;
  const all = [...new Set([...withParents(locale), ...fallback_chain, default_locale])];
  return all.slice(0, all.indexOf(default_locale)).filter((one) => enabled_locales.includes(one));
}

/** The 422 for a request's `locale`, which a field of that name must not be taken for. */
export class LocaleRefused extends ValidationFailed {
  constructor(code: string, reason: string) {
    super([{ field: 'locale', message: `locale ${reason}`, code }]);
  }
}

/** The enabled locale that a request names, or the 422. Only a read may settle for its language. */
export function enabledLocale(
  { enabled_locales }: LocaleSettings,
  given: unknown,
  use: 'read' | 'write',
): string {
  const locale = canonicalLocale(given);
  const tried = !locale ? [] : use === 'read' ? withParents(locale) : [locale];
  const found = tried.find((one) => enabled_locales.includes(one));
  if (found) return found;
  const reason = locale ? `names ${locale}, which is not enabled` : 'must be one language tag';
  throw new LocaleRefused('invalid_value', `${reason}: use ${enabled_locales.join(', ')}`);
}
