import './builder.css';
import { Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import { useFieldArray } from 'react-hook-form';
import { useNavigate } from 'react-router';
import { useContentTypes } from '../../api/queries.js';
import type { ContentType } from '../../api/types.js';
import { PATHS } from '../../app/paths.js';
import { Form } from '../../forms/form.js';
import { Choice, TextField } from '../../forms/inputs.js';
import { useDraftForm } from '../../forms/use-draft-form.js';
import { Button } from '../../ui/button.js';
import { Card, type Crumb } from '../../ui/page.js';
import { checkName, FieldEditor } from './field-editor.js';
import { toDefinition, toFieldValues, toTypeValues } from './type-values.js';

export const TYPES_TRAIL: Crumb[] = ['Content', { label: 'Content types', to: PATHS.contentTypes }];

const STARTER: ContentType = {
  name: '',
  fields: [{ name: 'title', field_type: 'text', required: true }],
};

/** Builds a new content type, or changes `existing`. */
export function TypeForm({ existing }: { existing?: ContentType }): ReactNode {
  const navigate = useNavigate();
  const leave = (): void => void navigate(PATHS.contentTypes);
  const names = useContentTypes().data?.map(({ name }) => name) ?? [];
  const controller = useDraftForm({
    name: existing ? `type.${existing.name}` : 'new-type',
    initial: toTypeValues(existing ?? STARTER),
    fieldFor: (field) => field.replace(/(\.validation\.\d+)$/, '$1.rule'),
    save: (values, create) => create('/schemas', toDefinition(values)),
    doneMessage: 'Content type saved',
    onSaved: leave,
  });
  const { fields, append, remove, move } = useFieldArray({
    control: controller.form.control,
    name: 'fields',
  });
  // The server would take a name that is in use as a change to that type.
  const checkNewName = (name: string): string | undefined =>
    names.includes(name) ? 'A content type with this name already exists.' : checkName(name);

  return (
    <Form
      controller={controller}
      submitLabel={existing ? 'Save changes' : 'Create content type'}
      onCancel={leave}
    >
      <Card title="General" padded>
        <div className="form-row">
          <TextField
            name="name"
            label="API name"
            hint="Used in URLs. It cannot be changed later."
            placeholder="blog_post"
            mono
            required
            readOnly={Boolean(existing)}
            check={existing ? undefined : checkNewName}
          />
          <TextField name="display_name" label="Display name" placeholder="Blog posts" />
        </div>
        <div className="form-row">
          <Choice
            name="with_draft_publish"
            label="Drafts"
            hint="Entries can be hidden until they are published"
          />
          <Choice
            name="with_soft_delete"
            label="Soft delete"
            hint="Deleted entries stay in the database"
          />
        </div>
      </Card>
      <Card
        title="Fields"
        description={existing && 'Entries keep the values of a field that is removed or renamed.'}
      >
        {fields.map(({ id }, index) => (
          <FieldEditor
            key={id}
            index={index}
            count={fields.length}
            typeNames={names}
            onMove={(to) => move(index, to)}
            onRemove={() => remove(index)}
          />
        ))}
        <div className="builder-footer">
          <Button
            icon={Plus}
            onClick={() =>
              append(toFieldValues({ name: '', field_type: 'text' }), {
                focusName: `fields.${fields.length}.name`,
              })
            }
          >
            Add field
          </Button>
        </div>
      </Card>
    </Form>
  );
}
