import { Ban, KeyRound, Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { usePagedRead } from '../../api/queries.js';
import type { ApiKey } from '../../api/types.js';
import { useNow } from '../../lib/use-now.js';
import { useWorkspace } from '../../session/workspace.js';
import { Badge } from '../../ui/badge.js';
import { ConfirmButton } from '../../ui/confirm.js';
import { DialogButton } from '../../ui/dialog-button.js';
import { Card, Page } from '../../ui/page.js';
import { PagedTable } from '../../ui/paged-table.js';
import { RoleBadge } from '../../ui/role-badge.js';
import { EmptyState } from '../../ui/states.js';
import type { Column } from '../../ui/table.js';
import { RelativeTime } from '../../ui/time.js';
import { NewApiKey } from './new-api-key.js';

const COLUMNS: Column<ApiKey>[] = [
  { title: 'Name', kind: 'text', cell: ({ name }) => <strong>{name}</strong> },
  { title: 'Content types', kind: 'prose', cell: ({ schemas }) => schemas.join(', ') || 'All' },
  { title: 'Limited to', kind: 'prose', cell: ({ actions }) => actions?.join(', ') ?? 'Its role' },
  { title: 'Key', cell: ({ prefix }) => <code className="muted">{prefix}…</code> },
  { title: 'Role', cell: ({ roles }) => <RoleBadge roles={roles} /> },
  { title: 'State', cell: (key) => <KeyState apiKey={key} /> },
  {
    title: 'Expires',
    cell: ({ expires_at }) =>
      expires_at ? <RelativeTime time={expires_at} /> : <span className="muted">Never</span>,
  },
  { title: 'Actions', kind: 'actions', cell: (key) => <KeyActions apiKey={key} /> },
];

export default function ApiKeysPage(): ReactNode {
  const list = usePagedRead<ApiKey>('/api-keys');
  const empty = (
    <EmptyState icon={KeyRound} title="No API keys yet">
      Give each program its own, so that you can revoke one alone.
    </EmptyState>
  );
  return (
    <Page
      title="API keys"
      trail={['Access']}
      description={
        <>
          Programs send one as <code>X-API-Key</code> to use the Content API.
        </>
      }
      actions={
        <DialogButton title="New API key">{(close) => <NewApiKey onClose={close} />}</DialogButton>
      }
    >
      <Card>
        <PagedTable
          label="API keys"
          {...list}
          columns={COLUMNS}
          rowKey={({ id }) => id}
          empty={empty}
        />
      </Card>
    </Page>
  );
}

function KeyState({ apiKey: { revoked_at, expires_at } }: { apiKey: ApiKey }): ReactNode {
  const now = useNow();
  if (revoked_at) return <Badge tone="danger">Revoked</Badge>;
  if (expires_at && Date.parse(expires_at) <= now) return <Badge tone="warning">Expired</Badge>;
  return <Badge tone="success">Active</Badge>;
}

function KeyActions({ apiKey: { id, name, revoked_at } }: { apiKey: ApiKey }): ReactNode {
  const { api } = useWorkspace();
  const consequence = (
    <>
      Programs that use <strong>{name}</strong> lose access. This cannot be undone.
    </>
  );
  return (
    <>
      {!revoked_at && (
        <ConfirmButton
          icon={Ban}
          iconLabel={`Revoke ${name}`}
          action="Revoke API key"
          consequence={consequence}
          perform={() => api(`/api-keys/${id}/revoke`, { method: 'POST', repeatable: true })}
          doneMessage="API key revoked"
        />
      )}
      <ConfirmButton
        icon={Trash2}
        iconLabel={`Delete ${name}`}
        action="Delete API key"
        consequence={consequence}
        perform={() => api(`/api-keys/${id}`, { method: 'DELETE' })}
        doneMessage="API key deleted"
      />
    </>
  );
}
