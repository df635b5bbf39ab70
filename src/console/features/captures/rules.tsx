import { Radar, Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Query } from '../../api/queries.js';
import { Form } from '../../forms/form.js';
import { SelectField, TextField, type Option } from '../../forms/inputs.js';
import { useDraftForm } from '../../forms/use-draft-form.js';
import { plural } from '../../lib/format.js';
import { useWorkspace } from '../../session/workspace.js';
import { ConfirmButton } from '../../ui/confirm.js';
import { Card } from '../../ui/page.js';
import { EmptyState, Loaded } from '../../ui/states.js';
import { Table, type Column } from '../../ui/table.js';
import { CAPTURES, METHODS, type Rule } from './model.js';

export const METHOD_OPTIONS: Option[] = [
  ['', 'Any'],
  ...METHODS.map((name): Option => [name, name]),
];

const UNITS = { day: 86_400, hour: 3600, minute: 60 };
const percent = new Intl.NumberFormat('en', { style: 'percent', maximumSignificantDigits: 3 });

function spellSeconds(seconds: number): string {
  const [unit, size] = Object.entries(UNITS).find(([, each]) => seconds % each === 0) ?? [
    'second',
    1,
  ];
  return plural(seconds / size, unit);
}

const RATES = [1, 0.5, 0.1, 0.01].map((rate): Option => [String(rate), percent.format(rate)]);
const RETENTIONS = [3600, 86_400, 604_800, 2_592_000].map((seconds): Option => [
  String(seconds),
  spellSeconds(seconds),
]);

const COLUMNS: Column<Rule>[] = [
  { title: 'Path', kind: 'text', cell: (rule) => <code>{rule.route_pattern}</code> },
  { title: 'Method', cell: ({ method }) => method ?? 'Any' },
  { title: 'Sample', kind: 'number', cell: (rule) => percent.format(rule.sample_rate) },
  { title: 'Kept for', cell: (rule) => spellSeconds(rule.retention_seconds) },
  { title: 'Actions', kind: 'actions', cell: (rule) => <DeleteRule rule={rule} /> },
];

export function Rules({ query }: { query: Query<readonly Rule[]> }): ReactNode {
  return (
    <Card title="Rules">
      <Loaded query={query}>
        {(rules) =>
          rules.length === 0 ? (
            <EmptyState icon={Radar} title="Nothing is being recorded">
              Add a rule to record the requests whose path it matches.
            </EmptyState>
          ) : (
            <Table label="Rules" columns={COLUMNS} rows={rules} rowKey={({ id }) => id} />
          )
        }
      </Loaded>
    </Card>
  );
}

export function NewRule({ onClose }: { onClose: () => void }): ReactNode {
  const controller = useDraftForm({
    name: 'new-capture-rule',
    initial: { route_pattern: '', method: '', sample_rate: '1', retention_seconds: '86400' },
    save: (values, create) =>
      create(`${CAPTURES}/rules`, {
        ...values,
        sample_rate: Number(values.sample_rate),
        retention_seconds: Number(values.retention_seconds),
      }),
    doneMessage: 'Rule added',
    onSaved: onClose,
  });
  return (
    <Form controller={controller} submitLabel="Add rule" onCancel={onClose}>
      <TextField
        name="route_pattern"
        label="Path"
        placeholder="/api/v1/content/*"
        hint="* matches any text."
        required
        mono
      />
      <SelectField name="method" label="Method" options={METHOD_OPTIONS} />
      <SelectField name="sample_rate" label="Sample" options={RATES} />
      <SelectField name="retention_seconds" label="Keep for" options={RETENTIONS} />
    </Form>
  );
}

function DeleteRule({ rule }: { rule: Rule }): ReactNode {
  const { api } = useWorkspace();
  return (
    <ConfirmButton
      icon={Trash2}
      iconLabel={`Delete ${rule.route_pattern}`}
      action="Delete rule"
      consequence="It records nothing more. What it has recorded stays until it expires."
      perform={() => api(`${CAPTURES}/rules/${rule.id}`, { method: 'DELETE' })}
      doneMessage="Rule deleted"
    />
  );
}
