import type { ReactNode } from 'react';
import { useLocation, useSearchParams } from 'react-router';
import { useLocales } from '../../api/queries.js';
import type { ContentType, Entry, Translation } from '../../api/types.js';
import { localeName } from '../../lib/format.js';
import { Badge, type Tone } from '../../ui/badge.js';
import { PendingPage } from '../../ui/pending-page.js';
import { typeLabel } from './model.js';

/* Throughout the entries' pages, an undefined locale is the default one. */

export const isLocalized = ({ fields }: ContentType): boolean =>
  fields.some(({ localized }) => localized);

export const inLocale = (page: string, locale: string | undefined): string =>
  locale ? `${page}?locale=${locale}` : page;

/** Gives the locale that the URL names, if the type can be translated into it. */
export function WithLocale(props: {
  type: ContentType;
  children: (locale: string | undefined) => ReactNode;
}): ReactNode {
  const named = useSearchParams()[0].get('locale');
  const asked = isLocalized(props.type) ? named : null;
  const query = useLocales(asked !== null);
  if (asked !== null && !query.data)
    return <PendingPage title={typeLabel(props.type)} query={query} />;
  const { enabled_locales = [], default_locale } = query.data ?? {};
  return props.children(enabled_locales.find((tag) => tag === asked && tag !== default_locale));
}

export function LocaleSelect({ type, locale }: { type: ContentType; locale?: string }): ReactNode {
  const [params, setParams] = useSearchParams();
  const state = useLocation().state as unknown;
  const locales = useLocales(isLocalized(type)).data;
  if (!isLocalized(type) || !locales || locales.enabled_locales.length < 2) return null;
  const choose = (tag: string): void => {
    const next = new URLSearchParams(params);
    if (tag === locales.default_locale) next.delete('locale');
    else next.set('locale', tag);
    setParams(next, { state });
  };
  return (
    <div>
      <select
        className="input"
        aria-label="Language"
        value={locale ?? locales.default_locale}
        onChange={({ target }) => choose(target.value)}
      >
        {locales.enabled_locales.map((tag) => (
          <option key={tag} value={tag}>
            {localeName(tag)}
          </option>
        ))}
      </select>
    </div>
  );
}

export function stateOf(translation: Translation | undefined): { tone: Tone; label: string } {
  if (!translation) return { tone: 'neutral', label: 'Not translated' };
  if (translation.outdated) return { tone: 'danger', label: 'Outdated' };
  if (translation.status === 'draft') return { tone: 'warning', label: 'Draft' };
  if (translation.has_draft) return { tone: 'warning', label: 'Draft changes' };
  return { tone: 'success', label: 'Published' };
}

export function TranslationBadges({ entry }: { entry: Entry }): ReactNode {
  const translations = Object.entries(entry.translations ?? {});
  if (translations.length === 0) return <span className="muted">–</span>;
  return (
    <span className="entry-status">
      {translations.map(([tag, translation]) => {
        const { tone, label } = stateOf(translation);
        return (
          <Badge key={tag} tone={tone}>
            {tone === 'success' ? tag : `${tag}: ${label.toLowerCase()}`}
          </Badge>
        );
      })}
    </span>
  );
}
