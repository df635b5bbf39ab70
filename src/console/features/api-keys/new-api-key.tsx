import { useState, type ReactNode } from 'react';
import { Form } from '../../forms/form.js';
import { Checkboxes, ChoiceGroup, TextField, type Option } from '../../forms/inputs.js';
import { RoleChoice } from '../../forms/role-choice.js';
import { TypeChoice } from '../../forms/type-choice.js';
import { useDraftForm } from '../../forms/use-draft-form.js';
import { ValueField } from '../../forms/value-field.js';
import { fromInput } from '../../lib/field-values.js';
import { ShownOnce } from '../../ui/shown-once.js';

const ACTIONS: Option[] = [
  ['read', 'Read entries'],
  ['create', 'Create entries'],
  ['update', 'Update entries'],
  ['delete', 'Delete entries'],
  ['history', 'Read revisions'],
];

const MEDIA: Option = ['_media', 'Media files'];

export function NewApiKey({ onClose }: { onClose: () => void }): ReactNode {
  const [rawKey, setRawKey] = useState<string>();
  const controller = useDraftForm({
    name: 'new-api-key',
    initial: {
      name: '',
      role: 'viewer',
      schemas: [] as string[],
      actions: [] as string[],
      expires_at: '',
    },
    save: ({ name, role, schemas, actions, expires_at }, create) =>
      create<{ raw_key: string }>('/api-keys', {
        name,
        roles: [role],
        schemas,
        actions: actions.length > 0 ? actions : undefined,
        expires_at: fromInput('datetime', expires_at) ?? undefined,
      }),
    onSaved: ({ raw_key }) => setRawKey(raw_key),
  });

  if (rawKey) {
    return (
      <ShownOnce label="API key" secret={rawKey} title="Copy this key now" onClose={onClose}>
        It is kept only as a hash, and cannot be shown again.
      </ShownOnce>
    );
  }
  return (
    <Form controller={controller} submitLabel="Create API key" onCancel={onClose}>
      <TextField name="name" label="Name" placeholder="Website" required />
      <RoleChoice among={['viewer', 'editor']} />
      <TypeChoice
        besides={[MEDIA]}
        note="With none chosen it may use all, and those added later."
      />
      <ChoiceGroup label="Actions">
        <Checkboxes name="actions" options={ACTIONS} />
        <p className="field-notes">With none chosen it may do all that its role allows.</p>
      </ChoiceGroup>
      <ValueField name="expires_at" type="datetime" label="Expires" hint="Leave empty for never." />
    </Form>
  );
}
