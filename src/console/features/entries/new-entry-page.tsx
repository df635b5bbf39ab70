import { useQuery } from '@tanstack/react-query';
import { Send } from 'lucide-react';
import type { ReactNode } from 'react';
import { useNavigate, useSearchParams } from 'react-router';
import type { ContentType } from '../../api/types.js';
import { ForbiddenPage } from '../../app/dead-ends.js';
import { Form } from '../../forms/form.js';
import { useWorkspace } from '../../session/workspace.js';
import { Button } from '../../ui/button.js';
import { Card, Page } from '../../ui/page.js';
import { PendingPage } from '../../ui/pending-page.js';
import { useControls } from './controls.js';
import { EntryFields, StrandedFields } from './editing/entry-fields.js';
import { PUBLISH, useNewEntryForm } from './editing/use-new-entry-form.js';
import { readWorkingCopy, type WorkingCopy } from './editing/working-copy.js';
import { isLocalized } from './locales.js';
import { entriesPage, trailOf } from './model.js';
import { WithType } from './with-type.js';

export default function NewEntryPage(): ReactNode {
  return <WithType>{(type) => <NewIfAllowed type={type} />}</WithType>;
}

function NewIfAllowed({ type }: { type: ContentType }): ReactNode {
  const from = useSearchParams()[0].get('from');
  if (!useControls(type).create) return <ForbiddenPage />;
  return from ? <Duplicate key={from} type={type} id={from} /> : <NewEntry type={type} />;
}

function Duplicate({ type, id }: { type: ContentType; id: string }): ReactNode {
  const { api, tenantId } = useWorkspace();
  const query = useQuery({
    queryKey: [tenantId, 'original', id, type],
    queryFn: () => readWorkingCopy(api, type, id),
  });
  if (!query.data) return <PendingPage title="New entry" query={query} />;
  return <NewEntry type={type} original={query.data} />;
}

function NewEntry({ type, original }: { type: ContentType; original?: WorkingCopy }): ReactNode {
  const navigate = useNavigate();
  const controller = useNewEntryForm(type, original);
  const mayPublish = useControls(type).publish;
  const left = isLocalized(type) ? 'its translations and unique values' : 'its unique values';
  return (
    <Page
      title="New entry"
      trail={trailOf(type)}
      description={original && `A copy of “${original.title}”, without ${left}.`}
      narrow
    >
      <Card padded>
        <Form
          controller={controller}
          editableWhileSaving
          submitLabel={type.with_draft_publish ? 'Save draft' : 'Create entry'}
          primary={
            type.with_draft_publish &&
            mayPublish && (
              <Button
                type="submit"
                name={PUBLISH}
                variant="primary"
                icon={Send}
                pending={controller.pending}
              >
                Publish
              </Button>
            )
          }
          onCancel={() => void navigate(entriesPage(type.name))}
        >
          <StrandedFields type={type} />
          <EntryFields type={type} />
        </Form>
      </Card>
    </Page>
  );
}
