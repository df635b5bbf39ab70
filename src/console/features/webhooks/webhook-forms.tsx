import { useMutation } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import { useFormState } from 'react-hook-form';
import { WEBHOOK_EVENTS } from '../../../shared/webhook-events.js';
import { describeError } from '../../api/http.js';
import { changedFields } from '../../forms/drafts.js';
import { Form } from '../../forms/form.js';
import { Checkboxes, Choice, ChoiceGroup, TextField, type Option } from '../../forms/inputs.js';
import { TypeChoice } from '../../forms/type-choice.js';
import { useDraftForm } from '../../forms/use-draft-form.js';
import { humanize } from '../../lib/format.js';
import { useWorkspace } from '../../session/workspace.js';
import { Button } from '../../ui/button.js';
import { Callout } from '../../ui/callout.js';
import { ShownOnce } from '../../ui/shown-once.js';
import type { Webhook } from './model.js';

const EVENTS = WEBHOOK_EVENTS.map((event): Option => [event, humanize(event)]);

interface FormProps {
  readonly onClose: () => void;
}

export function NewWebhook({ onClose }: FormProps): ReactNode {
  const [secret, setSecret] = useState<string>();
  const controller = useDraftForm({
    name: 'new-webhook',
    initial: { name: '', url: '', events: [...WEBHOOK_EVENTS], schemas: [], enabled: true },
    save: (values, create) => create<{ secret: string }>('/webhooks', values),
    onSaved: (created) => setSecret(created.secret),
  });
  if (secret) return <Secret secret={secret} onClose={onClose} />;
  return (
    <Form controller={controller} submitLabel="Create webhook" onCancel={onClose}>
      <Fields />
    </Form>
  );
}

export function EditWebhook({ webhook, onClose }: FormProps & { webhook: Webhook }): ReactNode {
  const { api } = useWorkspace();
  const { id, name, url, events, schemas, enabled } = webhook;
  const initial = { name, url, events: [...events], schemas: [...schemas], enabled };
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

export function RotateSecret({ webhook, onClose }: FormProps & { webhook: Webhook }): ReactNode {
  const { api } = useWorkspace();
  const { mutate, data, error, isPending } = useMutation({
    mutationFn: () =>
      api<{ new_secret: string }>(`/webhooks/${webhook.id}/rotate-secret`, { method: 'POST' }),
    gcTime: 0,
  });
  if (data) return <Secret secret={data.new_secret} onClose={onClose} />;
  return (
    <>
      <p>Requests are signed with both secrets for 24 hours, and then with the new one alone.</p>
      {error && <Callout tone="danger" title={describeError(error)} />}
      <div className="dialog-actions">
        <Button onClick={onClose}>Cancel</Button>
        <Button variant="primary" pending={isPending} onClick={() => mutate()}>
          Make a new secret
        </Button>
      </div>
    </>
  );
}

function Secret({ secret, onClose }: FormProps & { secret: string }): ReactNode {
  return (
    <ShownOnce label="secret" secret={secret} title="Copy this secret now" onClose={onClose}>
      The receiver verifies signatures with it. It cannot be shown again.
    </ShownOnce>
  );
}

function Fields({ savedTypes }: { savedTypes?: readonly string[] }): ReactNode {
  const refusal = useFormState<{ events: string }>().errors.events?.message;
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
        {refusal && (
          <p className="field-error" role="alert">
            {refusal}
          </p>
        )}
      </ChoiceGroup>
      <TypeChoice
        besides={savedTypes?.map((name) => [name, name])}
        note="With none chosen it hears of all, and of those added later."
      />
      <Choice
        name="enabled"
        label="Enabled"
        hint="While it is not, changes are not queued for it."
      />
    </>
  );
}
