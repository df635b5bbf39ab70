import type { ReactNode } from 'react';
import { callApi } from '../../api/client.js';
import type { Tenant } from '../../api/types.js';
import { changedFields } from '../../forms/drafts.js';
import { Form } from '../../forms/form.js';
import { Choice, TextField } from '../../forms/inputs.js';
import { useDraftForm } from '../../forms/use-draft-form.js';

export function NewTenantForm({ onClose }: { onClose: () => void }): ReactNode {
  const controller = useDraftForm({
    name: 'new-tenant',
    initial: { name: '', slug: '' },
    blame: { 409: 'slug' },
    save: (values, create) => create('/tenants', values),
    doneMessage: 'Tenant created',
    onSaved: onClose,
  });
  return (
    <Form controller={controller} submitLabel="Create tenant" onCancel={onClose}>
      <TextField name="name" label="Name" required />
      <TextField
        name="slug"
        label="Slug"
        hint={
          <>
            Names it in <code>X-Tenant-ID</code>. It cannot be changed later.
          </>
        }
        mono
        required
      />
    </Form>
  );
}

export function EditTenantForm({
  tenant,
  onClose,
}: {
  tenant: Tenant;
  onClose: () => void;
}): ReactNode {
  const initial = { name: tenant.name, enabled: tenant.enabled };
  const controller = useDraftForm({
    name: `tenant.${tenant.id}`,
    initial,
    // Only what was edited, so that a new name can't undo somebody's disabling the tenant.
    save: (values) =>
      callApi(`/tenants/${tenant.id}`, { method: 'PUT', body: changedFields(values, initial) }),
    doneMessage: 'Tenant saved',
    onSaved: onClose,
  });
  return (
    <Form controller={controller} submitLabel="Save changes" onCancel={onClose}>
      <TextField name="name" label="Name" required />
      <Choice
        name="enabled"
        label="Enabled"
        hint="The users and API keys of a disabled tenant are locked out"
      />
    </Form>
  );
}
