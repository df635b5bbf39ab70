import { useQuery } from '@tanstack/react-query';
import { ExternalLink } from 'lucide-react';
import type { ReactNode } from 'react';
import { useLocales } from '../../../api/queries.js';
import { asText } from '../../../lib/format.js';
import { useWorkspace } from '../../../session/workspace.js';
import { Card } from '../../../ui/page.js';
import { Loaded } from '../../../ui/states.js';
import { valueOf } from '../model.js';
import type { WorkingCopy } from './working-copy.js';

/** A token lasts an hour. */
const RENEW_MS = 45 * 60_000;

/** The site's page for what is saved. Each new version of the entry loads it again. */
export function Preview({ copy, isBehind }: { copy: WorkingCopy; isBehind: boolean }): ReactNode {
  const { type, entry, path, data, source } = copy;
  const { api, tenantId } = useWorkspace();
  const locales = useLocales();
  const grant = useQuery({
    queryKey: [tenantId, path, 'preview'],
    queryFn: () => api<{ token: string }>(`${path}/preview`, { method: 'POST', repeatable: true }),
    staleTime: RENEW_MS,
    refetchInterval: RENEW_MS,
  });
  const locale = copy.locale ?? locales.data?.default_locale;
  const values = { ...source?.data, ...data, id: entry.id, token: grant.data?.token, locale };
  const url = (type.preview_url ?? '').replace(/\{(\w+)\}/g, (_, name: string) =>
    encodeURIComponent(asText(valueOf(values, name))),
  );
  const isReady = grant.data && locale;
  return (
    <div className="entry-preview">
      <Card
        title="Preview"
        description={
          isBehind ? 'Save to see your latest changes.' : 'As the site shows what is saved.'
        }
        actions={
          isReady && (
            <a className="button button-ghost" href={url} target="_blank" rel="noreferrer">
              <ExternalLink /> New tab
            </a>
          )
        }
      >
        <Loaded<unknown> query={locale ? grant : locales}>
          {() => (
            <iframe
              key={`${entry.version} ${url}`}
              title={`Preview of ${copy.title}`}
              src={url}
              referrerPolicy="no-referrer"
              // The site may run as it always does, but it can't navigate the console away.
              sandbox="allow-scripts allow-same-origin allow-forms allow-popups"
            />
          )}
        </Loaded>
      </Card>
    </div>
  );
}
