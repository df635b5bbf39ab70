import type { ReactNode } from 'react';
import { useContentTypes } from '../api/queries.js';
import { typeLabel } from '../features/entries/model.js';
import { Loaded } from '../ui/states.js';
import { Checkboxes, ChoiceGroup, type Option } from './inputs.js';

interface TypeChoiceProps {
  /** What it means to choose none. */
  readonly note: string;
  /** Further options, shown unless a content type has their name. */
  readonly besides?: readonly Option[];
}

/** The form's `schemas`: any number of content types. */
export function TypeChoice({ note, besides = [] }: TypeChoiceProps): ReactNode {
  return (
    <ChoiceGroup label="Content types">
      <Loaded query={useContentTypes()} keepOnError>
        {(types) => {
          const known = types.map((type): Option => [type.name, typeLabel(type)]);
          const others = besides.filter(([name]) => !types.some((type) => type.name === name));
          return <Checkboxes name="schemas" options={[...known, ...others]} />;
        }}
      </Loaded>
      <p className="field-notes">{note}</p>
    </ChoiceGroup>
  );
}
