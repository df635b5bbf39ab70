import type { ReactNode } from 'react';
import { useComponents } from '../api/queries.js';
import { typeLabel } from '../features/entries/model.js';
import { Checkboxes, ChoiceGroup, type Option } from '../forms/inputs.js';
import { PRESENCE, type FieldType, type SettingsProps } from './field-type.js';
import { list } from './nested/list.js';

/** A list of components, each of which names its own in `_type`. */
export const blocks: FieldType = {
  ...list,
  label: 'Blocks',
  conditions: () => PRESENCE,
  flags: () => ['required', 'private', 'localized'],
  takesNoDefault: true,
  settings: {
    Inputs: BlocksSettings,
    initial: ({ components = [] }) => ({ components }),
    pick: ({ components }) => ({ components }),
    describe: ({ components = [] }) => [components.join(', ')],
  },
};

function BlocksSettings({ path, owner, inComponent }: SettingsProps): ReactNode {
  const options = (useComponents().data ?? [])
    .filter(({ name }) => !inComponent || name !== owner.name)
    .map((each): Option => [each.name, typeLabel(each)]);
  return (
    <div className="builder-choices">
      <ChoiceGroup label="Components to choose from">
        <Checkboxes name={`${path}.components`} options={options} />
        {options.length === 0 && <p className="field-notes">Create one under Components first.</p>}
      </ChoiceGroup>
    </div>
  );
}
