import { keepPreviousData, useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { useWatch } from 'react-hook-form';
import { useNavigate, useParams } from 'react-router';
import { hasStatus } from '../../api/http.js';
import type { ContentType } from '../../api/types.js';
import { NotFoundPage } from '../../app/dead-ends.js';
import { useWorkspace } from '../../session/workspace.js';
import { Callout } from '../../ui/callout.js';
import { Card, Facts, Page } from '../../ui/page.js';
import { PendingPage } from '../../ui/pending-page.js';
import { RelativeTime } from '../../ui/time.js';
import { DeleteEntryButton } from './delete-entry.js';
import { EntryEditor } from './editing/entry-editor.js';
import { Leftovers } from './editing/leftovers.js';
import { differences } from './editing/merge-entries.js';
import { PendingNotices, PublishingActions } from './editing/publishing.js';
import { ReplacedDraftNotice, Revisions } from './editing/revisions.js';
import { useEntryForm } from './editing/use-entry-form.js';
import { readWorkingCopy, type WorkingCopy } from './editing/working-copy.js';
import { EntryStatus } from './entry-status.js';
import { entryTitle, trailOf } from './model.js';
import { useListLink } from './use-list-link.js';
import { toValues, type EntryValues } from './values.js';
import { WithType } from './with-type.js';

/** How often an entry with a schedule or a draft is read again, to show what became of that. */
const POLL_MS = 10_000;

export default function EntryPage(): ReactNode {
  return <WithType>{(type) => <EntryLoader type={type} />}</WithType>;
}

function EntryLoader({ type }: { type: ContentType }): ReactNode {
  const { id = '' } = useParams();
  const { api, tenantId } = useWorkspace();
  const query = useQuery({
    queryKey: [tenantId, 'working-copy', id, type],
    queryFn: () => readWorkingCopy(api, type, id),
    refetchInterval: ({ state: { data } }) =>
      Boolean(data?.entry.publish_at ?? data?.draft) && POLL_MS,
    // The form stays while the entry is read again for a changed type.
    placeholderData: keepPreviousData,
  });
  const isGone = hasStatus(query.error, 404);
  if (query.data) return <Entry copy={query.data} isGone={isGone} />;
  return isGone ? <NotFoundPage /> : <PendingPage title="Entry" query={query} />;
}

function Entry({ copy, isGone }: { copy: WorkingCopy; isGone: boolean }): ReactNode {
  const { type, entry, data } = copy;
  const mayWrite = useWorkspace().can('editor');
  const navigate = useNavigate();
  const list = useListLink(type);
  const form = useEntryForm(copy);
  const values = useWatch({ control: form.form.control }) as EntryValues;
  const unsaved = differences(type, values, toValues(type, data));

  const leave = (): void => {
    form.unsaved.discard();
    void navigate(list, { replace: true });
  };
  return (
    <Page
      title={entryTitle(type, { id: entry.id, data })}
      trail={trailOf(type, list)}
      actions={mayWrite && <DeleteEntryButton type={type} entry={entry} leave={leave} />}
    >
      {isGone && (
        <Callout tone="danger" title="This entry has been deleted">
          Copy what you want to keep before you leave this page.
        </Callout>
      )}
      {mayWrite && <ReplacedDraftNotice copy={copy} form={form} />}
      <PendingNotices copy={copy} form={form} />
      <div className="entry-layout">
        <div className="stack">
          <Card padded>
            <EntryEditor copy={copy} form={form} unsaved={unsaved} readOnly={!mayWrite} />
          </Card>
          {mayWrite && <Leftovers copy={copy} />}
        </div>
        <div className="stack">
          <Card title="Details" padded>
            <Facts
              facts={[
                ['Status', <EntryStatus key="status" entry={entry} />],
                ['Created', <RelativeTime key="created" time={entry.created_at} />],
                ['Updated', <RelativeTime key="updated" time={entry.updated_at} />],
                ['ID', <code key="id">{entry.id}</code>],
              ]}
            />
            {mayWrite && type.with_draft_publish && <PublishingActions copy={copy} form={form} />}
          </Card>
          {mayWrite && <Revisions copy={copy} form={form} />}
        </div>
      </div>
    </Page>
  );
}
