import { useMutation } from '@tanstack/react-query';
import { KeyRound, Pencil, Send, Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { useNavigate, useParams } from 'react-router';
import { route } from '../../api/client.js';
import { describeError } from '../../api/http.js';
import { useRead } from '../../api/queries.js';
import { PATHS } from '../../app/paths.js';
import { formatCount, plural } from '../../lib/format.js';
import { useWorkspace } from '../../session/workspace.js';
import { Button } from '../../ui/button.js';
import { Callout } from '../../ui/callout.js';
import { ConfirmButton } from '../../ui/confirm.js';
import { DialogButton } from '../../ui/dialog-button.js';
import { Card, Facts, Page } from '../../ui/page.js';
import { Loaded } from '../../ui/states.js';
import { Deliveries } from './deliveries.js';
import { HealthBadge } from './health-badge.js';
import { REFRESH_MS, type Webhook } from './model.js';
import { EditWebhook, RotateSecret } from './webhook-forms.js';

export default function WebhookPage(): ReactNode {
  const { id = '' } = useParams();
  const query = useRead<Webhook>(route`/webhooks/${id}`, {
    refreshEveryMs: (data) => data !== undefined && REFRESH_MS,
  });
  return (
    <Page
      title={query.data?.name ?? 'Webhook'}
      trail={['Delivery', { label: 'Webhooks', to: PATHS.webhooks }]}
      actions={query.data && <Actions webhook={query.data} />}
    >
      <Loaded query={query}>
        {(webhook) => (
          <>
            <Subscriber webhook={webhook} />
            <Deliveries webhook={webhook} />
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Actions({ webhook }: { webhook: Webhook }): ReactNode {
  const { api } = useWorkspace();
  const navigate = useNavigate();
  const { pending } = webhook.health;
  return (
    <>
      <DialogButton title="Edit webhook" icon={Pencil}>
        {(close) => <EditWebhook webhook={webhook} onClose={close} />}
      </DialogButton>
      <DialogButton title="Rotate secret" icon={KeyRound}>
        {(close) => <RotateSecret webhook={webhook} onClose={close} />}
      </DialogButton>
      <ConfirmButton
        icon={Trash2}
        action="Delete webhook"
        consequence={
          <>
            <strong>{webhook.name}</strong> hears nothing more.{' '}
            {pending > 0 &&
              `${plural(pending, 'pending delivery', 'pending deliveries')} will not be sent.`}
          </>
        }
        perform={() => api(`/webhooks/${webhook.id}`, { method: 'DELETE' })}
        doneMessage="Webhook deleted"
        leave={() => navigate(PATHS.webhooks)}
      />
    </>
  );
}

function Subscriber({ webhook }: { webhook: Webhook }): ReactNode {
  const { api } = useWorkspace();
  const { id, url, events, schemas, unknown_schemas, health } = webhook;
  const { mutate, data, error, isPending } = useMutation({
    mutationFn: () =>
      api<{ success: boolean; message: string }>(`/webhooks/${id}/test`, { method: 'POST' }),
  });
  const test = (
    <Button icon={Send} pending={isPending} onClick={() => mutate()}>
      Test
    </Button>
  );
  return (
    <Card title="Subscriber" actions={test} padded>
      {error && <Callout tone="danger" title={describeError(error)} />}
      {data && (
        <Callout
          tone={data.success ? 'info' : 'danger'}
          title={data.success ? 'The test was delivered' : 'The test failed'}
        >
          <span className="verbatim">{data.message}</span>
        </Callout>
      )}
      {unknown_schemas.length > 0 && (
        <Callout tone="warning" title="It waits for content types that don’t exist">
          {unknown_schemas.join(', ')}
        </Callout>
      )}
      <Facts
        facts={[
          ['URL', <code key="url">{url}</code>],
          ['Events', events.join(', ')],
          ['Content types', schemas.join(', ') || 'All'],
          ['Health', <HealthBadge key="health" webhook={webhook} />],
          ...(health.error ? [['Last error', health.error] as const] : []),
          ['Pending', formatCount(health.pending)],
          ['Dead', formatCount(health.dead)],
        ]}
      />
    </Card>
  );
}
