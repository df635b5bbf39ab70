import { Building2, Pencil, Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { callApi } from '../../api/client.js';
import { usePagedRead } from '../../api/queries.js';
import type { Tenant } from '../../api/types.js';
import { useWorkspace } from '../../session/workspace.js';
import { Badge } from '../../ui/badge.js';
import { ConfirmButton } from '../../ui/confirm.js';
import { DialogButton } from '../../ui/dialog-button.js';
import { Card, Page } from '../../ui/page.js';
import { PagedTable } from '../../ui/paged-table.js';
import { EmptyState } from '../../ui/states.js';
import type { Column } from '../../ui/table.js';
import { RelativeTime } from '../../ui/time.js';
import { EditTenantForm, NewTenantForm } from './tenant-forms.js';

const COLUMNS: Column<Tenant>[] = [
  { title: 'Name', kind: 'text', cell: ({ name }) => <strong>{name}</strong> },
  { title: 'Slug', kind: 'text', cell: ({ slug }) => <code>{slug}</code> },
  {
    title: 'State',
    cell: ({ enabled }) =>
      enabled ? <Badge tone="success">Enabled</Badge> : <Badge>Disabled</Badge>,
  },
  { title: 'Created', cell: (tenant) => <RelativeTime time={tenant.created_at} /> },
  { title: 'Actions', kind: 'actions', cell: (tenant) => <TenantActions tenant={tenant} /> },
];

export default function TenantsPage(): ReactNode {
  const list = usePagedRead<Tenant>('/tenants', { installWide: true });
  return (
    <Page
      title="Tenants"
      trail={['Access']}
      description="Each has its own users, content and keys. Switch between them above the navigation."
      actions={
        <DialogButton title="New tenant">
          {(close) => <NewTenantForm onClose={close} />}
        </DialogButton>
      }
    >
      <Card>
        <PagedTable
          label="Tenants"
          {...list}
          columns={COLUMNS}
          rowKey={({ id }) => id}
          empty={<EmptyState icon={Building2} title="No tenants" />}
        />
      </Card>
    </Page>
  );
}

function TenantActions({ tenant }: { tenant: Tenant }): ReactNode {
  const { user } = useWorkspace();
  return (
    <>
      <DialogButton title={`Edit ${tenant.name}`} icon={Pencil}>
        {(close) => <EditTenantForm tenant={tenant} onClose={close} />}
      </DialogButton>
      {tenant.id !== user.tenant_id && (
        <ConfirmButton
          icon={Trash2}
          iconLabel={`Delete ${tenant.name}`}
          action="Delete tenant"
          consequence={
            <>
              All users, content and keys of <strong>{tenant.name}</strong> are deleted with it.
              This cannot be undone.
            </>
          }
          mustType={tenant.slug}
          perform={() => callApi(`/tenants/${tenant.id}`, { method: 'DELETE' })}
          doneMessage="Tenant deleted"
        />
      )}
    </>
  );
}
