import { KeyRound } from 'lucide-react';
import type { ReactNode } from 'react';
import { WEBHOOK_EVENTS } from '../../../shared/webhook-events.js';
import { changedFields } from '../../forms/drafts.js';
import { Form } from '../../forms/form.js';
import { Checkboxes, Choice, ChoiceGroup, TextField, type Option } from '../../forms/inputs.js';
import { TypeChoice } from '../../forms/type-choice.js';
import { useDraftForm } from '../../forms/use-draft-form.js';
import { humanize } from '../../lib/format.js';
import { useWorkspace } from '../../session/workspace.js';
import { ConfirmButton } from '../../ui/confirm.js';
import { useShowSecret } from '../../ui/secrets.js';
import type { Webhook } from './model.js';

const EVENTS = WEBHOOK_EVENTS.map((event): Option => [event, humanize(event)]);
const ENTRY_EVENTS = WEBHOOK_EVENTS.filter((event) => !event.startsWith('media_'));

const SECRET = { label: 'secret', note: 'The receiver verifies signatures with it.' };

interface FormProps {
  readonly onClose: () => void;
}

export function NewWebhook({ onClose }: FormProps): ReactNode {
  const showSecret = useShowSecret();
  const controller = useDraftForm({
    name: 'new-webhook',
    initial: {
      name: '',
      url: '',
      events: ENTRY_EVENTS,
      schemas: [],
      enabled: true,
      include_private: false,
    },
    save: (values, create) => create('/webhooks', values),
    onCreated: ({ name, secret }: { name: string; secret: string }) =>
      showSecret({ ...SECRET, owner: name, value: secret }),
    onSaved: onClose,
  });
  return (
    <Form controller={controller} submitLabel="Create webhook" onCancel={onClose}>
      <Fields />
    </Form>
  );
}

export function EditWebhook({ webhook, onClose }: FormProps & { webhook: Webhook }): ReactNode {
  const { api } = useWorkspace();
  const { id, name, url, events, schemas, enabled, include_private } = webhook;
  const initial = {
    name,
    url,
    events: [...events],
    schemas: [...schemas],
    enabled,
    include_private,
  };
  const controller = useDraftForm({
    name: `webhook.${id}`,
    initial,
    save: (values) =>
      api(`/webhooks/${id}`, { method: 'PUT', body: changedFields(values, initial) }),
    doneMessage: 'Webhook saved',
    onSaved: onClose,
  });
  return (
    <Form controller={controller} submitLabel="Save" onCancel={onClose}>
      <Fields savedTypes={schemas} />
    </Form>
  );
}

export function RotateSecret({ webhook: { id, name } }: { webhook: Webhook }): ReactNode {
  const { api } = useWorkspace();
  const showSecret = useShowSecret();
  return (
    <ConfirmButton
      icon={KeyRound}
      iconLabel="Rotate secret"
      action="Make a new secret"
      consequence="Requests are signed with both secrets for 24 hours, and then with the new one alone."
      perform={() =>
        api<{ new_secret: string }>(`/webhooks/${id}/rotate-secret`, { method: 'POST' })
      }
      onDone={({ new_secret }) => showSecret({ ...SECRET, owner: name, value: new_secret })}
    />
  );
}

function Fields({ savedTypes }: { savedTypes?: readonly string[] }): ReactNode {
  return (
    <>
      <TextField name="name" label="Name" placeholder="Rebuild the site" required />
      <TextField
        name="url"
        label="URL"
        placeholder="https://example.com/hook"
        inputMode="url"
        required
      />
      <ChoiceGroup label="Events">
        <Checkboxes name="events" options={EVENTS} />
      </ChoiceGroup>
      <TypeChoice
        besides={savedTypes?.map((name) => [name, name])}
        note="With none chosen it hears of all, and of those added later. Media events are sent whatever is chosen."
      />
      <Choice
        name="include_private"
        label="Send private fields"
        hint="Only for a receiver that may see what editors see."
      />
      <Choice
        name="enabled"
        label="Enabled"
        hint="While it is not, changes are not queued for it."
      />
    </>
  );
}
