import './builder.css';
import { Plus } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { useFieldArray } from 'react-hook-form';
import { useRead } from '../../api/queries.js';
import type { ContentType, Definition } from '../../api/types.js';
import { PATHS } from '../../app/paths.js';
import { Form } from '../../forms/form.js';
import { Choice, TextField } from '../../forms/inputs.js';
import { useLeave } from '../../lib/lifetime.js';
import { Button, LinkButton } from '../../ui/button.js';
import { Card, type Crumb } from '../../ui/page.js';
import { checkName, FieldEditor } from './field-editor.js';
import { SETTING_LABELS } from './labels.js';
import { newField } from './type-values.js';
import { KINDS, useTypeForm, type Kind } from './use-type-form.js';

export const TYPES_TRAIL: Crumb[] = ['Content', { label: 'Content types', to: PATHS.contentTypes }];

/** Builds a new content type or component, or changes `existing`. */
export function TypeForm({ kind, existing }: { kind: Kind; existing?: ContentType }): ReactNode {
  const { noun, route, page } = KINDS[kind];
  const leaveTo = useLeave();
  const leave = (): void => leaveTo(page);
  const names = useRead<Definition[]>(route).data?.map(({ name }) => name) ?? [];
  const [namesAtFirst] = useState(names);
  const controller = useTypeForm(kind, existing, leave);
  const { fields, append, remove, move } = useFieldArray({
    control: controller.form.control,
    name: 'fields',
  });
  // One that is taken while the form is open is a conflict, and the save shows both.
  const checkNewName = (name: string): string | undefined =>
    namesAtFirst.includes(name) ? `A ${noun} with this name already exists.` : checkName(name);

  return (
    <Form
      controller={controller}
      submitLabel={existing ? 'Save changes' : `Create ${noun}`}
      onCancel={leave}
      remedy={
        controller.obstacle && <LinkButton to={controller.obstacle}>Open the entry</LinkButton>
      }
    >
      <Card title="General" padded>
        <div className="form-row">
          <TextField
            name="name"
            label="API name"
            hint="Used by the API. It cannot be changed later."
            placeholder={kind === 'type' ? 'blog_post' : 'pull_quote'}
            mono
            required
            readOnly={Boolean(existing)}
            check={existing ? undefined : checkNewName}
          />
          <TextField
            name="display_name"
            label={SETTING_LABELS.display_name}
            placeholder={kind === 'type' ? 'Blog posts' : 'Pull quote'}
          />
        </div>
        {kind === 'type' && <TypeSettings />}
      </Card>
      <Card
        title="Fields"
        description={`Private fields are for editors and above. ${kind === 'type' ? 'Indexed ones sort and filter quickly, and localized ones are translated. ' : ''}Entries keep the values of a removed field.`}
      >
        {fields.map(({ id }, index) => (
          <FieldEditor
            key={id}
            index={index}
            count={fields.length}
            onMove={(to) => move(index, to)}
            onRemove={() => remove(index)}
          />
        ))}
        <div className="builder-footer">
          <Button
            icon={Plus}
            onClick={() =>
              append(newField({ name: '', field_type: 'text' }, kind === 'component'), {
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

function TypeSettings(): ReactNode {
  return (
    <>
      <div className="form-row">
        <Choice
          name="with_draft_publish"
          label={SETTING_LABELS.with_draft_publish}
          hint="Entries and changes stay hidden until they are published"
        />
        <Choice
          name="with_soft_delete"
          label={SETTING_LABELS.with_soft_delete}
          hint="Deleted entries go to a bin, and can be restored"
        />
        <Choice
          name="public_read"
          label={SETTING_LABELS.public_read}
          hint="Anyone can read published entries, with no sign-in"
        />
        <Choice
          name="single"
          label={SETTING_LABELS.single}
          hint="It has one entry, as a home page has"
        />
      </div>
      <TextField
        name="preview_url"
        label={SETTING_LABELS.preview_url}
        placeholder="https://example.com/{locale}/preview/{id}?token={token}"
        hint="The page that editors see beside the form. It may hold {id}, {token}, {locale} and any field’s name in braces."
        inputMode="url"
        mono
      />
    </>
  );
}
