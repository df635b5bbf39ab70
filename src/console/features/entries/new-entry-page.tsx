import type { ReactNode } from 'react';
import { useNavigate } from 'react-router';
import type { ContentType, Entry } from '../../api/types.js';
import { changedFields } from '../../forms/drafts.js';
import { Form } from '../../forms/form.js';
import { Choice, ChoiceGroup } from '../../forms/inputs.js';
import { useDraftForm } from '../../forms/use-draft-form.js';
import { Card, Page } from '../../ui/page.js';
import { EntryFields } from './entry-fields.js';
import {
  entriesPage,
  entriesRoute,
  inputName,
  toData,
  toValues,
  trailOf,
  type EntryValues,
} from './model.js';
import { WithType } from './with-type.js';

export default function NewEntryPage(): ReactNode {
  return <WithType>{(type) => <NewEntry type={type} />}</WithType>;
}

function NewEntry({ type }: { type: ContentType }): ReactNode {
  const navigate = useNavigate();
  const defaults = Object.fromEntries(type.fields.map((field) => [field.name, field.default]));
  const initial: EntryValues = { ...toValues(type, defaults), status: 'published' };
  const controller = useDraftForm({
    name: `new-entry.${type.name}`,
    initial,
    fieldFor: inputName,
    save: (values, create) => {
      // The server fills in the defaults of the fields that were left alone.
      const data = toData(type, changedFields(values, initial));
      const status = type.with_draft_publish && { _status: values.status };
      return create<Entry>(entriesRoute(type.name), { data: { ...data, ...status } });
    },
    doneMessage: 'Entry created',
    onSaved: ({ id }) => void navigate(`${entriesPage(type.name)}/${id}`, { replace: true }),
  });
  return (
    <Page title="New entry" trail={trailOf(type)} narrow>
      <Card padded>
        <Form
          controller={controller}
          submitLabel="Create entry"
          onCancel={() => void navigate(entriesPage(type.name))}
        >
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
