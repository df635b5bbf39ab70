import type { Api } from '../../api/client.js';
import { formVia, type UploadResult } from '../../api/transfers.js';
import type { ContentType, Schemas } from '../../api/types.js';
import { entriesRoute } from '../entries/model.js';

export type Import = Schemas['ImportDto'];

/** How a file is read. Empty text leaves an option to the server. */
export interface ImportSettings {
  readonly match: string;
  readonly decimal: string;
  readonly date_order: string;
  readonly time_zone: string;
  readonly encoding: string;
  readonly sheet: string;
  /** The field that the user has chosen for a header, or null to leave its column out. */
  readonly columns: Readonly<Record<string, string | null>>;
}

export const NO_SETTINGS: ImportSettings = {
  match: '',
  decimal: '',
  date_order: '',
  time_zone: '',
  encoding: '',
  sheet: '',
  columns: {},
};

export const hasEnded = (report?: Import): boolean =>
  report?.state === 'done' || report?.state === 'refused';

interface Sending {
  readonly file: File;
  readonly settings: ImportSettings;
  readonly locale: string | undefined;
  readonly isDryRun: boolean;
  readonly onProgress: (share: number) => void;
}

/** Gives the import's id. */
export async function startImport(api: Api, type: ContentType, sending: Sending): Promise<string> {
  const { file, settings, locale = '', isDryRun, onProgress } = sending;
  const options = {
    ...settings,
    columns: JSON.stringify(settings.columns),
    locale,
    dry_run: String(isDryRun),
  };
  const form = new FormData();
  for (const [name, value] of Object.entries(options)) form.append(name, value);
  form.append('file', file);
  const { body } = await api<UploadResult<{ id: string }>>(`${entriesRoute(type.name)}/import`, {
    method: 'POST',
    repeatable: isDryRun,
    // It is not sent. It tells a repeat after a lost response, which keeps its key, from another import.
    body: [file.name, file.size, file.lastModified, options],
    via: formVia(form, { onProgress }),
  });
  return body.id;
}
