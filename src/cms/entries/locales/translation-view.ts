import { isRelation, type ContentType } from '../../content-types/content-type.model.js';
import {
  isLocalized,
  localesOf,
  translatedName,
  translationOf,
} from '../../content-types/locales/localized-types.js';
import { hasValue } from '../../content-types/values/json.js';
import type { EntryDto, TranslationDto } from '../entries.dto.js';
import { NOTHING_PENDING, type Entry, type Links } from '../entry.model.js';
import { splitMembers } from '../json/members.js';
import { shownLocales, translatedRelation } from './fallback.js';
import { asStored, type Translation } from './translation.model.js';

type LocaleMembers = Pick<EntryDto, 'resolved_locale' | 'fallback_fields' | 'translations'>;

/** The entry with the status that it shows in the type's locale, and what is pending there. */
export function asShown(type: ContentType, given: Entry): Entry {
  const entry = asStored(given);
  const locale = translationOf(type);
  if (!locale) return entry;
  const own = entry.translations?.[locale];
  const isHidden = type.view?.withUnpublished && own?.status === 'draft';
  const status = isHidden ? 'draft' : entry.status;
  return { ...entry, status, pending: own?.pending ?? NOTHING_PENDING };
}

/** What a response says about locales. `links` must hold some of the translation's own, if it has any. */
export function localeMembersOf(type: ContentType, entry: Entry, links: Links): LocaleMembers {
  if (!isLocalized(type)) return {};
  const { translations = {} } = asStored(entry);
  const states = Object.entries(translations).map(([locale, one]) => [locale, toDto(one)] as const);
  const members: LocaleMembers = { translations: Object.fromEntries(states) };
  if (!type.view) return members;

  const [resolved = localesOf(type).default_locale] = shownLocales(type.view, translations);
  const locale = translationOf(type);
  if (!locale) return { ...members, resolved_locale: resolved };
  const values = splitMembers(entry.data);
  const lacking = type.fields.filter((field) => {
    if (!field.localized || resolved !== locale) return field.localized;
    return isRelation(field)
      ? !links.get(translatedRelation(type, field, locale))?.length
      : !hasValue(values.get(translatedName(field.name, locale)));
  });
  return {
    ...members,
    resolved_locale: resolved,
    fallback_fields: lacking.map(({ name }) => name),
  };
}

function toDto({ status, pending, outdated }: Translation): TranslationDto {
  return {
    status,
    has_draft: pending.hasDraft,
    publish_at: pending.schedule?.publishAt ?? null,
    publish_error: pending.publishError ?? null,
    outdated: outdated.length > 0,
    outdated_fields: outdated,
  };
}

/** Leaves the state of translations to editors, and to them only the fields that they may see. */
export function hideTranslationState(
  dto: EntryDto,
  isForEditor: boolean,
  isShown?: (name: string) => boolean,
): void {
  if (!isForEditor) {
    dto.translations = dto.fallback_fields = undefined;
  } else if (isShown) {
    dto.fallback_fields = dto.fallback_fields?.filter(isShown);
    for (const translation of Object.values(dto.translations ?? {})) {
      translation.outdated_fields = translation.outdated_fields.filter(isShown);
      translation.outdated = translation.outdated_fields.length > 0;
    }
  }
}
