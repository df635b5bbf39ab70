import type { ReactNode } from 'react';
import { useWatch } from 'react-hook-form';
import { useAccessRules, useContentTypes } from '../../api/queries.js';
import type { AccessRule, Action } from '../../api/types.js';
import { Form } from '../../forms/form.js';
import { Checkboxes, Choice, ChoiceGroup, SelectField, TextField } from '../../forms/inputs.js';
import type { Option } from '../../forms/inputs.js';
import { useDraftForm } from '../../forms/use-draft-form.js';
import { humanize } from '../../lib/format.js';
import { MEDIA } from '../../session/rights.js';
import { useWorkspace } from '../../session/workspace.js';
import { Callout } from '../../ui/callout.js';
import { notify } from '../../ui/toasts.js';
import { ACTIONS, ANY, schemaLabel, type ShownRule } from './model.js';

const ACTION_OPTIONS = ACTIONS.map((action): Option => [action, humanize(action)]);

interface RuleFormProps {
  /** The rule to change. Without one, the form also asks for a role and a type. */
  readonly rule?: ShownRule;
  readonly onClose: () => void;
}

export function RuleForm({ rule, onClose }: RuleFormProps): ReactNode {
  const { api } = useWorkspace();
  const types = useContentTypes().data ?? [];
  const fieldsOf = (schema: string): string[] => {
    const covered = types.filter(({ name }) => schema === ANY || name === schema);
    const names = covered.flatMap(({ fields }) => fields.map(({ name }) => name));
    return [...new Set([...names, ...(rule?.field_mask ?? [])])];
  };
  const controller = useDraftForm({
    name: rule ? `access-rule.${rule.role}.${rule.schema_name}` : 'new-access-rule',
    initial: {
      role: rule?.role ?? '',
      schema_name: rule?.schema_name ?? '',
      actions: rule?.actions ?? (['read'] as readonly Action[]),
      own: rule?.own ?? false,
      field_mask: rule?.field_mask ?? [],
    },
    save: (values) => {
      // Fields that were ticked for another type are no longer on screen.
      const field_mask = values.field_mask.filter((name) =>
        fieldsOf(values.schema_name).includes(name),
      );
      const body = { ...values, field_mask };
      return api<AccessRule>('/permissions', { method: 'POST', body, repeatable: true });
    },
    onSaved: ({ warnings }) => {
      onClose();
      if (warnings.length > 0) notify('Rule saved, with a warning', 'warning');
      else notify('Rule saved');
    },
  });
  const { control } = controller.form;
  const [role, schema] = useWatch({ control, name: ['role', 'schema_name'] });
  const replacesOne = useAccessRules().data?.some(
    (each) => each.role === role.trim().toLowerCase() && each.schema_name === schema,
  );
  const schemas = [...types.map(({ name }) => name), MEDIA, ANY];
  const fields = fieldsOf(schema);
  return (
    <Form controller={controller} submitLabel="Save rule" onCancel={onClose}>
      {!rule && (
        <>
          <TextField
            name="role"
            label="Role"
            placeholder="freelancer"
            hint="A new name makes a role. “anonymous” is whoever has not signed in, and may only create."
            required
          />
          <SelectField
            name="schema_name"
            label="Content type"
            options={[
              ['', 'Choose…'],
              ...schemas.map((name): Option => [name, schemaLabel(name, types)]),
            ]}
            required
          />
          {replacesOne && (
            <Callout tone="warning" title="This replaces the role’s rule for that type" />
          )}
        </>
      )}
      <ChoiceGroup label="Actions">
        <Checkboxes name="actions" options={ACTION_OPTIONS} />
        <p className="field-notes">Without Publish, what the role writes waits as a draft.</p>
      </ChoiceGroup>
      <Choice name="own" label="Only their own" hint="The entries and files that they made." />
      {fields.length > 0 && (
        <ChoiceGroup label="Hidden fields">
          <Checkboxes name="field_mask" options={fields.map((name) => [name, humanize(name)])} />
        </ChoiceGroup>
      )}
    </Form>
  );
}
