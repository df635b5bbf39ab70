import type { ReactNode } from 'react';
import { useNavigate } from 'react-router';
import type { ContentType } from '../../api/types.js';
import { Form } from '../../forms/form.js';
import { Choice, ChoiceGroup } from '../../forms/inputs.js';
import { Card, Page } from '../../ui/page.js';
import { EntryFields, StrandedFields } from './editing/entry-fields.js';
import { useNewEntryForm } from './editing/use-new-entry-form.js';
import { entriesPage, entryPage, trailOf } from './model.js';
import { WithType } from './with-type.js';

export default function NewEntryPage(): ReactNode {
  return <WithType>{(type) => <NewEntry type={type} />}</WithType>;
}

function NewEntry({ type }: { type: ContentType }): ReactNode {
  const navigate = useNavigate();
  const controller = useNewEntryForm(
    type,
    ({ id }) => void navigate(entryPage(type.name, id), { replace: true }),
  );
  return (
    <Page title="New entry" trail={trailOf(type)} narrow>
      <Card padded>
        <Form
          controller={controller}
          submitLabel="Create entry"
          onCancel={() => void navigate(entriesPage(type.name))}
        >
          <StrandedFields type={type} />
          <EntryFields type={type} />
          {type.with_draft_publish && (
            <ChoiceGroup label="Status">
              <Choice type="radio" name="status" value="published" label="Published" />
              <Choice
                type="radio"
                name="status"
                value="draft"
                label="Draft"
                hint="Hidden from viewers until it is published"
              />
            </ChoiceGroup>
          )}
        </Form>
      </Card>
    </Page>
  );
}
