import { Link2, Send, Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { useRead } from '../../api/queries.js';
import type { User, Schemas } from '../../api/types.js';
import { Form } from '../../forms/form.js';
import { TextField } from '../../forms/inputs.js';
import { chosenRoles, RoleChoice, rolesIn } from '../../forms/role-choice.js';
import { useDraftForm } from '../../forms/use-draft-form.js';
import { useNow } from '../../lib/use-now.js';
import { useWorkspace } from '../../session/workspace.js';
import { Badge } from '../../ui/badge.js';
import { ConfirmButton } from '../../ui/confirm.js';
import { Card } from '../../ui/page.js';
import { RoleBadge } from '../../ui/role-badge.js';
import { useShowSecret } from '../../ui/secrets.js';
import { Table, type Column } from '../../ui/table.js';
import { RelativeTime } from '../../ui/time.js';
import { notify } from '../../ui/toasts.js';

type Invitation = Schemas['InvitationDto'];

/** `link` is null if it went by mail. */
type Sent = Schemas['ResetLinkDto'];

/** Says that the mail is on its way or, where the server sends none, shows the link to pass on. */
function useHandOver(label: string): (email: string, sent: Sent) => void {
  const showSecret = useShowSecret();
  return (owner, { link }) => {
    if (!link) notify(`The ${label} is on its way to ${owner}`);
    else {
      const value = new URL(link, location.origin).href;
      showSecret({
        label,
        owner,
        value,
        note: 'This server sends no mail, so pass it on yourself.',
      });
    }
  };
}

export function InviteForm({ onClose }: { onClose: () => void }): ReactNode {
  const handOver = useHandOver('invitation link');
  const controller = useDraftForm({
    name: 'invitation',
    initial: { email: '', ...chosenRoles(['viewer']) },
    blame: { 409: 'email' },
    save: (values, create) =>
      create('/users/invite', { email: values.email, roles: rolesIn(values) }),
    onCreated: (sent: Invitation & Sent) => handOver(sent.email, sent),
    onSaved: onClose,
  });
  return (
    <Form controller={controller} submitLabel="Send invitation" onCancel={onClose}>
      <TextField
        name="email"
        label="Email"
        type="email"
        hint="They choose their own password."
        required
      />
      <RoleChoice />
    </Form>
  );
}

export function ResetLinkButton({ user: { id, email } }: { user: User }): ReactNode {
  const { api } = useWorkspace();
  const handOver = useHandOver('reset link');
  return (
    <ConfirmButton
      icon={Link2}
      iconLabel={`Send a reset link to ${email}`}
      action="Send reset link"
      consequence="It lets them choose a new password within an hour. Until then, the present one works."
      perform={() => api<Sent>(`/users/${id}/reset-link`, { method: 'POST' })}
      onDone={(sent) => handOver(email, sent)}
    />
  );
}

const COLUMNS: Column<Invitation>[] = [
  { title: 'Email', kind: 'text', cell: ({ email }) => <strong>{email}</strong> },
  { title: 'Role', cell: ({ roles }) => <RoleBadge roles={roles} /> },
  { title: 'Expires', cell: ({ expires_at }) => <Expiry time={expires_at} /> },
  { title: 'Actions', kind: 'actions', cell: (row) => <InvitationActions invitation={row} /> },
];

export function Invitations(): ReactNode {
  const rows = useRead<readonly Invitation[]>('/users/invitations').data ?? [];
  if (rows.length === 0) return null;
  return (
    <Card title="Invitations">
      <Table label="Invitations" columns={COLUMNS} rows={rows} rowKey={({ email }) => email} />
    </Card>
  );
}

function Expiry({ time }: { time: string }): ReactNode {
  const hasPassed = Date.parse(time) <= useNow();
  return hasPassed ? <Badge tone="warning">Expired</Badge> : <RelativeTime time={time} />;
}

function InvitationActions({ invitation }: { invitation: Invitation }): ReactNode {
  const { api } = useWorkspace();
  const handOver = useHandOver('invitation link');
  const { id, email, roles } = invitation;
  return (
    <>
      <ConfirmButton
        icon={Send}
        iconLabel={`Invite ${email} again`}
        action="Invite again"
        consequence="They get a new link, and the earlier one stops working."
        perform={() => api<Sent>('/users/invite', { method: 'POST', body: { email, roles } })}
        onDone={(sent) => handOver(email, sent)}
      />
      <ConfirmButton
        icon={Trash2}
        iconLabel={`Withdraw the invitation of ${email}`}
        action="Withdraw invitation"
        consequence="Its link stops working."
        perform={() => api(`/users/invitations/${id}`, { method: 'DELETE' })}
        doneMessage="Invitation withdrawn"
      />
    </>
  );
}
