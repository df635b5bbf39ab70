import './spreadsheets.css';
import { FileSpreadsheet } from 'lucide-react';
import { useRef, useState, type ReactNode } from 'react';
import { useSearchParams } from 'react-router';
import { route } from '../../api/client.js';
import { useRead, type Query } from '../../api/queries.js';
import type { ContentType } from '../../api/types.js';
import { useAction } from '../../api/use-action.js';
import { ForbiddenPage } from '../../app/dead-ends.js';
import { localeName, plural } from '../../lib/format.js';
import { isSameJson } from '../../lib/json.js';
import { useRights } from '../../session/rights.js';
import { useWorkspace } from '../../session/workspace.js';
import { Button, LinkButton } from '../../ui/button.js';
import { Card, Page } from '../../ui/page.js';
import { WithLocale, inLocale } from '../entries/locales.js';
import { entriesPage, trailOf } from '../entries/model.js';
import { WithType } from '../entries/with-type.js';
import { ImportReport } from './import-report.js';
import { ColumnMapping, ReadingOptions } from './import-settings.js';
import { NO_SETTINGS, hasEnded, startImport, type Import, type ImportSettings } from './model.js';

const POLL_MS = 500;

interface ImportProps {
  readonly type: ContentType;
  readonly locale: string | undefined;
}

export default function ImportPage(): ReactNode {
  return (
    <WithType>
      {(type) => (
        <WithLocale type={type}>
          {(locale) => <Importing key={type.name} {...{ type, locale }} />}
        </WithLocale>
      )}
    </WithType>
  );
}

function useImport(id: string | null | undefined): Query<Import> {
  return useRead<Import>(route`/imports/${id ?? ''}`, {
    enabled: Boolean(id),
    refreshEveryMs: (report) => !hasEnded(report) && POLL_MS,
  });
}

/** The id of a running import is in the URL, so its progress outlasts a reload. */
function Importing({ type, locale }: ImportProps): ReactNode {
  const [params, setParams] = useSearchParams();
  const id = params.get('id');
  const running = useImport(id);
  const { may } = useRights(type.name);
  if (!may('create') && !may('update')) return <ForbiddenPage />;
  return (
    <Page
      title={locale ? `Import in ${localeName(locale)}` : 'Import'}
      trail={trailOf(type)}
      description="Every row is checked before any is written."
    >
      {id ? (
        <>
          <ImportReport query={running} />
          <div className="row">
            <LinkButton to={inLocale(entriesPage(type.name), locale)}>Show the entries</LinkButton>
            <LinkButton to={inLocale(`${entriesPage(type.name)}/import`, locale)}>
              Import another file
            </LinkButton>
          </div>
        </>
      ) : (
        <Preview
          {...{ type, locale }}
          onStarted={(started) => setParams({ id: started, ...(locale && { locale }) })}
        />
      )}
    </Page>
  );
}

/** A file, and the dry run that was made of it. */
interface Check {
  readonly id: string;
  readonly file: File;
  readonly settings: ImportSettings;
}

function Preview({
  type,
  locale,
  onStarted,
}: ImportProps & { onStarted: (id: string) => void }): ReactNode {
  const { api } = useWorkspace();
  const chooser = useRef<HTMLInputElement>(null);
  const [settings, setSettings] = useState(NO_SETTINGS);
  const [check, setCheck] = useState<Check>();
  const [uploaded, setUploaded] = useState(0);
  const query = useImport(check?.id);
  const report = query.data;

  const upload = useAction(async (run: Omit<Check, 'id'> & { isDryRun: boolean }) => {
    setUploaded(0);
    const id = await startImport(api, type, { ...run, locale, onProgress: setUploaded });
    if (run.isDryRun) setCheck({ ...run, id });
    else onStarted(id);
  });
  const choose = (file: File | undefined): void => {
    if (!file) return;
    // A corrected file keeps the choices that were made for it.
    const kept = file.name === check?.file.name ? settings : NO_SETTINGS;
    setSettings(kept);
    upload.run({ file, settings: kept, isDryRun: true });
  };
  const hasPassed = report?.state === 'done' && isSameJson(settings, check?.settings);
  const changes = report ? report.created + report.updated : 0;

  return (
    <>
      <Card padded>
        <div className="row">
          <Button
            variant={check ? 'secondary' : 'primary'}
            icon={FileSpreadsheet}
            unavailable={upload.pending}
            onClick={() => chooser.current?.click()}
          >
            Choose a file
          </Button>
          <bdi className="muted truncate">
            {check?.file.name ?? 'CSV or XLSX, with a row of headers'}
          </bdi>
          <input
            ref={chooser}
            type="file"
            accept=".csv,.tsv,.txt,.xlsx"
            hidden
            onChange={({ target }) => {
              choose(target.files?.[0]);
              // Or choosing the same file again would be no change.
              target.value = '';
            }}
          />
        </div>
        {upload.pending && (
          <progress className="import-progress" aria-label="Uploading" value={uploaded} />
        )}
      </Card>
      {check && (
        <>
          {report && report.columns.length > 0 && (
            <ColumnMapping
              type={type}
              columns={report.columns}
              settings={settings}
              onChange={setSettings}
            />
          )}
          <ReadingOptions type={type} settings={settings} onChange={setSettings} />
          <ImportReport query={query} />
          <div className="form-actions">
            <Button
              variant="primary"
              pending={upload.pending}
              unavailable={!hasEnded(report) || (hasPassed && changes === 0)}
              onClick={() => upload.run({ file: check.file, settings, isDryRun: !hasPassed })}
            >
              {hasPassed ? `Import ${plural(changes, 'row')}` : 'Check again'}
            </Button>
          </div>
        </>
      )}
    </>
  );
}
