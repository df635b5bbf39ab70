import { Send } from 'lucide-react';
import type { ReactNode } from 'react';
import { useNavigate } from 'react-router';
import type { ContentType } from '../../api/types.js';
import { Form } from '../../forms/form.js';
import { Button } from '../../ui/button.js';
import { Card, Page } from '../../ui/page.js';
import { EntryFields, StrandedFields } from './editing/entry-fields.js';
import { PUBLISH, useNewEntryForm } from './editing/use-new-entry-form.js';
import { entriesPage, trailOf } from './model.js';
import { WithType } from './with-type.js';

export default function NewEntryPage(): ReactNode {
  return <WithType>{(type) => <NewEntry type={type} />}</WithType>;
}

function NewEntry({ type }: { type: ContentType }): ReactNode {
  const navigate = useNavigate();
  const controller = useNewEntryForm(type);
  return (
    <Page title="New entry" trail={trailOf(type)} narrow>
      <Card padded>
        <Form
          controller={controller}
          editableWhileSaving
          submitLabel={type.with_draft_publish ? 'Save draft' : 'Create entry'}
          primary={
            type.with_draft_publish && (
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
