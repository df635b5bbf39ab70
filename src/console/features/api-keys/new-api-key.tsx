import { useState, type ReactNode } from 'react';
import { useController } from 'react-hook-form';
import { useContentTypes } from '../../api/queries.js';
import { Form } from '../../forms/form.js';
import { ChoiceGroup, TextField } from '../../forms/inputs.js';
import { RoleChoice } from '../../forms/role-choice.js';
import { useDraftForm } from '../../forms/use-draft-form.js';
import { ValueField } from '../../forms/value-field.js';
import { fromInput } from '../../lib/field-values.js';
import { Button } from '../../ui/button.js';
import { Callout } from '../../ui/callout.js';
import { CodeBlock } from '../../ui/code-block.js';
import { Loaded } from '../../ui/states.js';
import { typeLabel } from '../entries/model.js';

export function NewApiKey({ onClose }: { onClose: () => void }): ReactNode {
  const [rawKey, setRawKey] = useState<string>();
  const controller = useDraftForm({
    name: 'new-api-key',
    initial: { name: '', role: 'viewer', schemas: [] as string[], expires_at: '' },
    save: ({ name, role, schemas, expires_at }, create) =>
      create<{ raw_key: string }>('/api-keys', {
        name,
        roles: [role],
        schemas,
        expires_at: fromInput('datetime', expires_at) ?? undefined,
      }),
    onSaved: ({ raw_key }) => setRawKey(raw_key),
  });

  if (rawKey) {
    return (
      <>
        <Callout tone="warning" title="Copy this key now">
          It is kept only as a hash, and cannot be shown again.
        </Callout>
        <CodeBlock label="API key" text={rawKey} />
        <div className="dialog-actions">
          <Button variant="primary" autoFocus onClick={onClose}>
            Done
          </Button>
        </div>
      </>
    );
  }
  return (
    <Form controller={controller} submitLabel="Create API key" onCancel={onClose}>
      <TextField name="name" label="Name" placeholder="Website" required />
      <RoleChoice among={['viewer', 'editor']} />
      <TypeChoice />
      <ValueField name="expires_at" type="datetime" label="Expires" hint="Leave empty for never." />
    </Form>
  );
}

function TypeChoice(): ReactNode {
  const { value: chosen, onChange } = useController<{ schemas: string[] }, 'schemas'>({
    name: 'schemas',
  }).field;
  const toggle = (name: string): void =>
    onChange(chosen.includes(name) ? chosen.filter((other) => other !== name) : [...chosen, name]);
  return (
    <ChoiceGroup label="Content types">
      <Loaded query={useContentTypes()} keepOnError>
        {(types) =>
          types.map((type) => (
            <label key={type.name} className="choice">
              <input
                type="checkbox"
                checked={chosen.includes(type.name)}
                onChange={() => toggle(type.name)}
              />
              {typeLabel(type)}
            </label>
          ))
        }
      </Loaded>
      <p className="field-notes">With none chosen it may use all, and those added later.</p>
    </ChoiceGroup>
  );
}
