import type { Api, ApiRequest } from '../../../api/client.js';
import { hasStatus, ifMatch, unlessNotFound } from '../../../api/http.js';
import { reloadQueries } from '../../../api/queries.js';
import type { ContentType, Entry } from '../../../api/types.js';
import { entryRoute } from '../model.js';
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
}

/** The entry is read first, so a save between the two reads leaves its version too old to write with. */
export async function readWorkingCopy(
  api: Api,
  type: ContentType,
  id: string,
): Promise<WorkingCopy> {
  const path = entryRoute(type.name, id);
  const query = { populate: populateFor(type.fields) };
  const entry = await api<Entry>(path, { query });
  const draft = entry.has_draft
    ? await api<Draft>(`${path}/draft`, { query }).catch(unlessNotFound)
    : undefined;
  return { type, entry, draft, data: (draft ?? entry).data, path };
}

/** A write that would destroy what it finds, and so is only for the version that the user has seen. */
export async function writeAsRead(
  api: Api,
  { entry, path }: WorkingCopy,
  route: string,
  request: ApiRequest,
): Promise<void> {
  try {
    await api(path + route, { ...request, headers: ifMatch(entry.version) });
  } catch (error) {
    if (hasStatus(error, 412)) await reloadQueries();
    throw error;
  }
}
