import { STATUS, type ContentType } from '../../content-types/content-type.model.js';
import { enabledLocale } from '../../content-types/locales/locale-settings.js';
import { inLocale, localesOf, translationOf } from '../../content-types/locales/localized-types.js';
import { Problems } from '../../content-types/values/problems.js';
import { parseBoolean } from '../../fields/types/boolean.js';
import type { CallerContext } from '../../platform/context/caller-context.js';
import { rightsOf } from '../../platform/context/rights.js';
import { ValidationFailed } from '../../platform/errors/validation-failed.js';
import { isDenial, writtenFilters } from '../input/filter-syntax.js';
import type { QueryParameters } from '../input/parameters.js';
import type { Condition } from '../search/query.model.js';

const ABOUT_DRAFTS = ['_has_draft', '_scheduled', '_deleted'];

/** The type in the `locale` of a read, or the 422. Only editors get an unpublished translation. */
export function typeToRead(
  context: CallerContext,
  type: ContentType,
  { locale }: QueryParameters,
  withDrafts: boolean,
): ContentType {
  if (locale === undefined) return type;
  const unpublished = withDrafts && rightsOf(context, type.name, 'others').isEditor;
  return inLocale(type, enabledLocale(localesOf(type), locale, 'read'), unpublished);
}

/** The same type for a caller who is known to edit the entry that is read. */
export const withUnpublished = (type: ContentType): ContentType =>
  type.view ? inLocale(type, type.view.locale, true) : type;

/** A list leaves out unpublished translations, as it does drafts, unless a filter asks for those. */
export function listsDrafts(parameters: QueryParameters): boolean {
  if (parameters.locale === undefined) return false;
  return writtenFilters(parameters, new Problems()).some(
    ({ path: [name = ''], operator, texts }) => {
      const given = texts.map((text) => text.trim().toLowerCase());
      if (name === STATUS) return given.includes('draft') !== isDenial(operator);
      const flag = parseBoolean(given[0] ?? '');
      return ABOUT_DRAFTS.includes(name) && flag.kind === 'accepted' && flag.value;
    },
  );
}

/** What `fallback=false` asks of an entry. */
export function readFallback(
  { preview }: CallerContext,
  type: ContentType,
  { fallback }: QueryParameters,
): Condition[] {
  if (fallback === undefined) return [];
  const read = parseBoolean(String(fallback));
  if (read.kind === 'refused') {
    throw ValidationFailed.of('fallback', read.code, `fallback ${read.reason}`);
  }
  const locale = translationOf(type);
  if (read.value || !locale) return [];
  const exists: Condition = { kind: 'translated', locale };
  if (type.view?.withUnpublished) return [exists];
  const shown: Condition = { ...exists, status: 'published' };
  if (!preview) return [shown];
  const isPreviewed: Condition = { kind: 'equals', subject: 'id', values: [preview.entryId] };
  return [{ kind: 'any', conditions: [shown, { kind: 'all', conditions: [isPreviewed, exists] }] }];
}

/** Whether an entry reads as a draft, where that depends on its translation too. */
export function readsAsDraft(type: ContentType): Condition | undefined {
  const locale = translationOf(type);
  if (!locale || !type.view?.withUnpublished) return undefined;
  const isHidden: Condition = { kind: 'translated', locale, status: 'draft' };
  return { kind: 'any', conditions: [{ kind: 'state', states: ['draft'] }, isHidden] };
}
