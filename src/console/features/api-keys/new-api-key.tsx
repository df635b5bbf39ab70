import type { ReactNode } from 'react';
import { datetime } from '../../field-types/datetime.js';
import { inputProblem } from '../../field-types/field-type.js';
import { Form } from '../../forms/form.js';
import { Checkboxes, ChoiceGroup, TextField, type Option } from '../../forms/inputs.js';
import { chosenRoles, RoleChoice, rolesIn } from '../../forms/role-choice.js';
import { TypeChoice } from '../../forms/type-choice.js';
import { useDraftForm } from '../../forms/use-draft-form.js';
import { useShowSecret } from '../../ui/secrets.js';

const ACTIONS: Option[] = [
  ['read', 'Read entries'],
  ['create', 'Create entries'],
  ['update', 'Update entries'],
  ['delete', 'Delete entries'],
  ['history', 'Read revisions'],
];

const MEDIA: Option = ['_media', 'Media files'];

export function NewApiKey({ onClose }: { onClose: () => void }): ReactNode {
  const showSecret = useShowSecret();
  const controller = useDraftForm({
    name: 'new-api-key',
    initial: {
      name: '',
      ...chosenRoles(['viewer']),
      schemas: [] as string[],
      actions: [] as string[],
      expires_at: '',
    },
    save: ({ name, schemas, actions, expires_at, ...chosen }, create) =>
      create('/api-keys', {
        name,
        roles: rolesIn(chosen),
        schemas: schemas.length > 0 ? schemas : undefined,
        actions: actions.length > 0 ? actions : undefined,
        expires_at: expires_at ? datetime.parse(expires_at) : undefined,
      }),
    onCreated: ({ name, raw_key }: { name: string; raw_key: string }) =>
      showSecret({
        label: 'API key',
        owner: name,
        value: raw_key,
        note: 'The server keeps only its hash.',
      }),
    onSaved: onClose,
  });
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
      <datetime.Input
        name="expires_at"
        label="Expires"
        hint="Leave empty for never."
        check={inputProblem(datetime)}
      />
    </Form>
  );
}
