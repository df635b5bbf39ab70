import { Plus, X } from 'lucide-react';
import type { ReactNode } from 'react';
import { useFieldArray, useWatch } from 'react-hook-form';
import { inputProblem, type FieldType } from '../../field-types/field-type.js';
import { number } from '../../field-types/number.js';
import { SelectField, TextAreaField, TextField } from '../../forms/inputs.js';
import { Button, IconButton } from '../../ui/button.js';
import { RULE_LABELS } from './labels.js';
import {
  problemWithLines,
  RULE_PARAMS,
  toRuleValues,
  type ParamName,
  type RuleName,
  type TypeValues,
} from './type-values.js';

interface RuleEditorProps {
  readonly path: `fields.${number}`;
  readonly type: FieldType;
  /** What follows the rules. It places the button that adds one. */
  readonly children: (addRule: ReactNode) => ReactNode;
}

export function RuleEditor({ path, type, children }: RuleEditorProps): ReactNode {
  const { fields, append, remove } = useFieldArray<TypeValues>({ name: `${path}.validation` });
  const [usual] = type.rules;
  if (!usual) return children(null);
  return (
    <>
      {fields.map(({ id }, index) => (
        <div key={id} className="builder-rule">
          <Rule path={`${path}.validation.${index}`} type={type} />
          <IconButton label="Remove rule" icon={X} onClick={() => remove(index)} />
        </div>
      ))}
      {children(
        <Button variant="ghost" icon={Plus} onClick={() => append(toRuleValues({ rule: usual }))}>
          Add rule
        </Button>,
      )}
    </>
  );
}

function Rule({ path, type }: { path: string; type: FieldType }): ReactNode {
  const rule = useWatch<Record<string, RuleName>, string>({ name: `${path}.rule` });
  const offered = [...new Set([...type.rules, rule])];
  return (
    <div className="form-row">
      <SelectField
        name={`${path}.rule`}
        label="Rule"
        options={offered.map((name) => [name, RULE_LABELS[name]])}
      />
      {RULE_PARAMS[rule].map((param) => (
        <Param key={param} name={`${path}.params.${param}`} param={param} type={type} />
      ))}
    </div>
  );
}

function Param({
  name,
  param,
  type,
}: {
  name: string;
  param: ParamName;
  type: FieldType;
}): ReactNode {
  if (param === 'values')
    return (
      <TextAreaField
        name={name}
        label="Values"
        hint="One a line."
        rows={3}
        required
        check={(text) => problemWithLines(type, text)}
      />
    );
  if (param === 'pattern') return <TextField name={name} label="Pattern" mono required />;
  const bound = param === 'min' ? 'Minimum' : 'Maximum';
  return (
    <number.Input
      name={name}
      check={inputProblem(number)}
      label={type.hasLength ? `${bound} length` : bound}
      required
    />
  );
}
