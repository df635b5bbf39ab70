import { Webhook as WebhookIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { hasStatus } from '../../api/http.js';
import { useRead } from '../../api/queries.js';
import { PATHS } from '../../app/paths.js';
import { formatCount } from '../../lib/format.js';
import { DialogButton } from '../../ui/dialog-button.js';
import { Card, Page } from '../../ui/page.js';
import { EmptyState, Loaded } from '../../ui/states.js';
import { Table, type Column } from '../../ui/table.js';
import { TurnedOff } from '../../ui/turned-off.js';
import { HealthBadge } from './health-badge.js';
import { REFRESH_MS, type Webhook } from './model.js';
import { NewWebhook } from './webhook-forms.js';

const COLUMNS: Column<Webhook>[] = [
  {
    title: 'Name',
    kind: 'text',
    cell: ({ id, name }) => (
      <Link className="link" to={`${PATHS.webhooks}/${id}`}>
        {name}
      </Link>
    ),
  },
  { title: 'URL', kind: 'text', share: 2, cell: ({ url }) => <code title={url}>{url}</code> },
  { title: 'Content types', kind: 'prose', cell: ({ schemas }) => schemas.join(', ') || 'All' },
  { title: 'Health', cell: (webhook) => <HealthBadge webhook={webhook} /> },
  { title: 'Pending', kind: 'number', cell: ({ health }) => formatCount(health.pending) },
  { title: 'Dead', kind: 'number', cell: ({ health }) => formatCount(health.dead) },
];

export default function WebhooksPage(): ReactNode {
  const webhooks = useRead<readonly Webhook[]>('/webhooks', {
    refreshEveryMs: (data) => data !== undefined && REFRESH_MS,
  });
  const isOff = hasStatus(webhooks.error, 404);
  const add = (
    <DialogButton title="New webhook">{(close) => <NewWebhook onClose={close} />}</DialogButton>
  );
  return (
    <Page
      title="Webhooks"
      trail={['Delivery']}
      description="Each subscriber is sent every committed change to an entry or a file, and nothing that was rolled back."
      actions={!isOff && add}
    >
      {isOff ? (
        <TurnedOff title="Webhooks are turned off" feature="webhook" />
      ) : (
        <Card>
          <Loaded query={webhooks}>
            {(rows) =>
              rows.length === 0 ? (
                <EmptyState icon={WebhookIcon} title="No webhooks yet">
                  Add one to rebuild a site or update a search index when content changes.
                </EmptyState>
              ) : (
                <Table label="Webhooks" columns={COLUMNS} rows={rows} rowKey={({ id }) => id} />
              )
            }
          </Loaded>
        </Card>
      )}
    </Page>
  );
}
