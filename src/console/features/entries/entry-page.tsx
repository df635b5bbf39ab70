import { Eye, EyeOff, Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { useNavigate, useParams } from 'react-router';
import { route } from '../../api/client.js';
import { hasStatus } from '../../api/http.js';
import { useRead } from '../../api/queries.js';
import type { ContentType, Entry } from '../../api/types.js';
import { useAction } from '../../api/use-action.js';
import { NotFoundPage } from '../../app/dead-ends.js';
import { changedFields } from '../../forms/drafts.js';
import { Form } from '../../forms/form.js';
import { useDraftForm } from '../../forms/use-draft-form.js';
import { useWorkspace } from '../../session/workspace.js';
import { Badge } from '../../ui/badge.js';
import { Button } from '../../ui/button.js';
import { ConfirmButton } from '../../ui/confirm.js';
import { Card, Facts, Page } from '../../ui/page.js';
import { PendingPage } from '../../ui/pending-page.js';
import { RelativeTime } from '../../ui/time.js';
import { notify } from '../../ui/toasts.js';
import { EntryFields } from './entry-fields.js';
import {
  entriesPage,
  entriesRoute,
  entryTitle,
  inputName,
  toData,
  toValues,
  trailOf,
} from './model.js';
import { Revisions } from './revisions.js';
import { WithType } from './with-type.js';

interface EntryProps {
  readonly type: ContentType;
  readonly entry: Entry;
  /** The entry's route in the Admin API. */
  readonly path: string;
}

export default function EntryPage(): ReactNode {
  return <WithType>{(type) => <EntryLoader type={type} />}</WithType>;
}

function EntryLoader({ type }: { type: ContentType }): ReactNode {
  const { id = '' } = useParams();
  const mayWrite = useWorkspace().can('editor');
  const path = entriesRoute(type.name) + route`/${id}`;
  const relations = type.fields.filter(({ field_type }) => field_type === 'relation');
  const query = useRead<Entry>(path, {
    query: { populate: relations.map(({ name }) => name).join(',') || undefined },
  });
  const entry = query.data;
  if (!entry)
    return hasStatus(query.error, 404) ? (
      <NotFoundPage />
    ) : (
      <PendingPage title="Entry" query={query} />
    );

  const props = { type, entry, path };
  return (
    <Page
      title={entryTitle(type, entry)}
      trail={trailOf(type)}
      actions={mayWrite && <EntryActions {...props} />}
    >
      <div className="entry-layout">
        <Card padded>
          <EntryForm {...props} readOnly={!mayWrite} />
        </Card>
        <div className="stack">
          <Card title="Details" padded>
            <Facts
              facts={[
                [
                  'Status',
                  isDraft(entry) ? (
                    <Badge tone="warning">Draft</Badge>
                  ) : (
                    <Badge tone="success">Published</Badge>
                  ),
                ],
                ['Created', <RelativeTime key="created" time={entry.created_at} />],
                ['Updated', <RelativeTime key="updated" time={entry.updated_at} />],
                ['ID', <code key="id">{entry.id}</code>],
              ]}
            />
          </Card>
          {mayWrite && <Revisions path={path} />}
        </div>
      </div>
    </Page>
  );
}

const isDraft = (entry: Entry): boolean => entry.data._status === 'draft';

function EntryForm({ type, entry, path, readOnly }: EntryProps & { readOnly: boolean }): ReactNode {
  const { api } = useWorkspace();
  const initial = toValues(type, entry.data);
  const controller = useDraftForm({
    name: `entry.${entry.id}`,
    initial,
    fieldFor: inputName,
    save: async (values) => {
      const data = toData(type, changedFields(values, initial));
      if (Object.keys(data).length === 0) return 'Nothing has changed';
      await api(path, { method: 'PUT', body: { data } });
      return 'Entry saved';
    },
    onSaved: notify,
  });
  return (
    <Form controller={controller} submitLabel="Save changes" readOnly={readOnly}>
      <EntryFields type={type} data={entry.data} readOnly={readOnly} />
    </Form>
  );
}

function EntryActions({ type, entry, path }: EntryProps): ReactNode {
  const { api } = useWorkspace();
  const navigate = useNavigate();
  const draft = isDraft(entry);
  const toggle = useAction(async () => {
    await api(`${path}/${draft ? 'publish' : 'unpublish'}`, { method: 'PUT' });
    return draft ? 'Entry published' : 'Entry unpublished';
  });
  return (
    <>
      <ConfirmButton
        icon={Trash2}
        action="Delete entry"
        consequence="It disappears from both APIs. Entries that require it are deleted with it."
        perform={() => api(path, { method: 'DELETE' })}
        doneMessage="Entry deleted"
        leave={() => navigate(entriesPage(type.name), { replace: true })}
      />
      {type.with_draft_publish && (
        <Button icon={draft ? Eye : EyeOff} pending={toggle.pending} onClick={() => toggle.run()}>
          {draft ? 'Publish' : 'Unpublish'}
        </Button>
      )}
    </>
  );
}
