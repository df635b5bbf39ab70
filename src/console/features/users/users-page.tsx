import { LockKeyhole, Pencil, Trash2, Users } from 'lucide-react';
import type { ReactNode } from 'react';
import { useRead } from '../../api/queries.js';
import type { User } from '../../api/types.js';
import { hasRole } from '../../session/roles.js';
import { useWorkspace } from '../../session/workspace.js';
import { ConfirmButton } from '../../ui/confirm.js';
import { DialogButton } from '../../ui/dialog-button.js';
import { Card, Page } from '../../ui/page.js';
import { RoleBadge } from '../../ui/role-badge.js';
import { EmptyState, Loaded } from '../../ui/states.js';
import { Table, type Column } from '../../ui/table.js';
import { RelativeTime } from '../../ui/time.js';
import { Invitations, InviteForm, ResetLinkButton } from './invitations.js';
import { NewUserForm, PasswordForm, RoleForm } from './user-forms.js';

const COLUMNS: Column<User>[] = [
  { title: 'Email', kind: 'text', cell: ({ email }) => <strong>{email}</strong> },
  { title: 'Role', cell: ({ roles }) => <RoleBadge roles={roles} /> },
  { title: 'Added', cell: (user) => <RelativeTime time={user.created_at} /> },
  { title: 'Actions', kind: 'actions', cell: (user) => <UserActions user={user} /> },
];

export default function UsersPage(): ReactNode {
  return (
    <Page
      title="Users"
      trail={['Access']}
      description="The people who can sign in to this tenant."
      actions={
        <>
          <DialogButton title="New user">{(close) => <NewUserForm onClose={close} />}</DialogButton>
          <DialogButton title="Invite">{(close) => <InviteForm onClose={close} />}</DialogButton>
        </>
      }
    >
      <Card>
        <Loaded query={useRead<readonly User[]>('/users')}>
          {(users) =>
            users.length === 0 ? (
              <EmptyState icon={Users} title="No users yet">
                Add an admin, who can then add the others.
              </EmptyState>
            ) : (
              <Table label="Users" columns={COLUMNS} rows={users} rowKey={({ id }) => id} />
            )
          }
        </Loaded>
      </Card>
      <Invitations />
    </Page>
  );
}

function UserActions({ user }: { user: User }): ReactNode {
  const { api, can, user: me } = useWorkspace();
  if (hasRole(user, 'super_admin') && !can('super_admin')) return null;
  return (
    <>
      <DialogButton title={`Change the role of ${user.email}`} icon={Pencil}>
        {(close) => <RoleForm user={user} onClose={close} />}
      </DialogButton>
      {user.id !== me.id && (
        <DialogButton title={`Set the password of ${user.email}`} icon={LockKeyhole}>
          {(close) => <PasswordForm user={user} onClose={close} />}
        </DialogButton>
      )}
      {user.id !== me.id && <ResetLinkButton user={user} />}
      <ConfirmButton
        icon={Trash2}
        iconLabel={`Delete ${user.email}`}
        action="Delete user"
        consequence={
          user.id === me.id ? (
            'This is your own account. You will be signed out for good.'
          ) : (
            <>
              <strong>{user.email}</strong> will be signed out and lose access. Their entries stay.
            </>
          )
        }
        perform={() => api(`/users/${user.id}`, { method: 'DELETE' })}
        doneMessage="User deleted"
      />
    </>
  );
}
