import { Pencil, Send, Trash2 } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { useNavigate, useParams } from 'react-router';
import { route } from '../../api/client.js';
import { useRead } from '../../api/queries.js';
import { useAction } from '../../api/use-action.js';
import type { Schemas } from '../../api/types.js';
import { PATHS } from '../../app/paths.js';
import { formatCount, plural } from '../../lib/format.js';
import { useWorkspace } from '../../session/workspace.js';
import { Button } from '../../ui/button.js';
import { Callout } from '../../ui/callout.js';
import { ConfirmButton } from '../../ui/confirm.js';
import { DialogButton } from '../../ui/dialog-button.js';
import { Card, Facts, Page } from '../../ui/page.js';
import { Loaded } from '../../ui/states.js';
import { DeadDeliveries, Deliveries } from './deliveries.js';
import { HealthBadge } from './health-badge.js';
import { REFRESH_MS, type Webhook } from './model.js';
import { EditWebhook, RotateSecret } from './webhook-forms.js';

type TestResult = Schemas['WebhookTestDto'];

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
            {webhook.health.dead > 0 && <DeadDeliveries webhook={webhook} />}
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
      <RotateSecret webhook={webhook} />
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
  const [data, setData] = useState<TestResult>();
  const { run, pending } = useAction(
    () => {
      setData(undefined);
      return api<TestResult>(`/webhooks/${id}/test`, { method: 'POST', repeatable: true });
    },
    { onDone: setData },
  );
  const test = (
    <Button icon={Send} pending={pending} onClick={() => run()}>
      Test
    </Button>
  );
  return (
    <Card title="Subscriber" actions={test} padded>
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
          ['Private fields', webhook.include_private ? 'Sent' : 'Left out'],
          ['Health', <HealthBadge key="health" webhook={webhook} />],
          ...(health.error ? [['Last error', health.error] as const] : []),
          ['Pending', formatCount(health.pending)],
          ['Dead', formatCount(health.dead)],
        ]}
      />
    </Card>
  );
}
