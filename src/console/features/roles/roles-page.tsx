import { Pencil, Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { useAccessRules, useContentTypes } from '../../api/queries.js';
import type { Action } from '../../api/types.js';
import { humanize } from '../../lib/format.js';
import { useWorkspace } from '../../session/workspace.js';
import { Badge } from '../../ui/badge.js';
import { Callout } from '../../ui/callout.js';
import { ConfirmButton } from '../../ui/confirm.js';
import { DialogButton } from '../../ui/dialog-button.js';
import { Card, Page } from '../../ui/page.js';
import { Loaded } from '../../ui/states.js';
import { Table, type Column } from '../../ui/table.js';
import { ACTIONS, rulesOf, schemaLabel, type ShownRule } from './model.js';
import { RuleForm } from './rule-form.js';

export default function RolesPage(): ReactNode {
  return (
    <Page
      title="Roles"
      trail={['Access']}
      description="What each role may do. Several roles add up, and no rule limits an admin."
      actions={
        <DialogButton title="New rule">{(close) => <RuleForm onClose={close} />}</DialogButton>
      }
    >
      <Loaded query={useAccessRules()}>
        {(rules) =>
          [...new Set([...rules.map(({ role }) => role), 'editor', 'viewer'])].map((role) => (
            <RoleCard key={role} role={role} rules={rulesOf(role, rules)} />
          ))
        }
      </Loaded>
    </Page>
  );
}

function RoleCard({ role, rules }: { role: string; rules: readonly ShownRule[] }): ReactNode {
  const types = useContentTypes().data ?? [];
  const labelOf = (rule: ShownRule): string => schemaLabel(rule.schema_name, types);
  const columns: Column<ShownRule>[] = [
    { title: 'Content type', kind: 'text', cell: (rule) => <strong>{labelOf(rule)}</strong> },
    ...ACTIONS.map((action) => ({
      title: humanize(action),
      cell: (rule: ShownRule) => <Reach rule={rule} action={action} />,
    })),
    { title: 'Hidden fields', kind: 'prose', cell: ({ field_mask }) => field_mask.join(', ') },
    {
      title: 'Actions',
      kind: 'actions',
      cell: (rule) => <RuleActions rule={rule} label={labelOf(rule)} />,
    },
  ];
  const warnings = [...new Set(rules.flatMap((rule) => rule.warnings))];
  return (
    <Card title={humanize(role)}>
      {warnings.length > 0 && (
        <div className="card-body stack">
          {warnings.map((warning) => (
            <Callout key={warning} tone="warning" title={warning} />
          ))}
        </div>
      )}
      <Table
        label={`Rules of ${role}`}
        columns={columns}
        rows={rules}
        rowKey={(rule) => rule.schema_name}
      />
    </Card>
  );
}

function Reach({ rule, action }: { rule: ShownRule; action: Action }): ReactNode {
  if (!rule.actions.includes(action)) return <span className="muted">No</span>;
  return rule.own ? <Badge tone="info">Own</Badge> : <Badge tone="success">Yes</Badge>;
}

function RuleActions({ rule, label }: { rule: ShownRule; label: string }): ReactNode {
  const { api } = useWorkspace();
  const { id, role } = rule;
  return (
    <>
      <DialogButton title={`Change the rule of ${role} for ${label}`} icon={Pencil}>
        {(close) => <RuleForm rule={rule} onClose={close} />}
      </DialogButton>
      {id && (
        <ConfirmButton
          icon={Trash2}
          iconLabel={`Delete the rule of ${role} for ${label}`}
          action="Delete rule"
          consequence="The role’s rule for everything else, or its default, then holds there. That may allow more."
          perform={() => api(`/permissions/${id}`, { method: 'DELETE' })}
          doneMessage="Rule deleted"
        />
      )}
    </>
  );
}
