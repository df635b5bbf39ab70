import type { Api, ApiRequest } from '../../../api/client.js';
import { hasStatus, ifMatch, unlessNotFound } from '../../../api/http.js';
import { reloadQueries } from '../../../api/queries.js';
import type { ContentType, Entry } from '../../../api/types.js';
import { entryRoute, entryTitle } from '../model.js';
import { populateFor } from '../values.js';

export interface Draft extends Entry {
  readonly changed_fields: readonly string[];
  readonly author: string;
  readonly author_id: string;
}

/** An entry as its editors work on it. */
export interface WorkingCopy {
  readonly type: ContentType;
  readonly entry: Entry;
  readonly draft: Draft | undefined;
  /** With the draft applied and the relations populated. */
  readonly data: Entry['data'];
  /** The entry's route in the Admin API. */
  readonly path: string;
  readonly title: string;
  /** Set for a translation, and sent with each of its requests. `type` then has only the localized fields. */
  readonly locale?: string;
  /** The entry in the default locale, from which it is translated. */
  readonly source?: WorkingCopy;
  readonly isUntranslated?: boolean;
}

/** The entry is read first, so a save between the two reads leaves its version too old to write with. */
export async function readWorkingCopy(
  api: Api,
  type: ContentType,
  id: string,
  locale?: string,
): Promise<WorkingCopy> {
  const path = entryRoute(type.name, id);
  const query = { populate: populateFor(type.fields), locale };
  const entry = await api<Entry>(path, { query });
  const draft = entry.has_draft
    ? await api<Draft>(`${path}/draft`, { query }).catch(unlessNotFound)
    : undefined;
  const { data, fallback_fields: borrowed = [] } = draft ?? entry;
  const copy = { type, entry, draft, data, path, title: entryTitle(type, { id, data }) };
  if (!locale) return copy;

  // The server shows a translation as readers get it: with fallbacks, and hidden while its entry is.
  const { translations } = entry;
  const _status =
    translations && type.with_draft_publish
      ? (translations[locale]?.status ?? 'draft')
      : entry.data._status;
  return {
    ...copy,
    locale,
    source: await readWorkingCopy(api, type, id),
    isUntranslated: translations && !translations[locale],
    type: { ...type, fields: type.fields.filter(({ localized }) => localized) },
    entry: { ...entry, data: { ...entry.data, _status } },
    data: withoutFallbacks(data, borrowed),
  };
}

export const withoutFallbacks = (
  data: Entry['data'],
  borrowed: readonly string[] = [],
): Entry['data'] =>
  Object.fromEntries(Object.entries(data).filter(([name]) => !borrowed.includes(name)));

/** A write that would destroy what it finds, and so is only for the version that the user has seen. */
export async function writeAsRead(
  api: Api,
  { entry, path, locale }: WorkingCopy,
  route: string,
  request: ApiRequest,
): Promise<void> {
  try {
    await api(path + route, { ...request, query: { locale }, headers: ifMatch(entry.version) });
  } catch (error) {
    if (hasStatus(error, 412)) await reloadQueries();
    throw error;
  }
}
