import type { ReactNode } from 'react';
import { humanize } from '../lib/format.js';

interface StateFilterProps {
  readonly states: readonly string[];
  readonly value?: string | null;
  /** Gets an empty text for all states. */
  readonly onChange: (state: string) => void;
}

/** Narrows a list to the rows in one state. */
export function StateFilter({ states, value, onChange }: StateFilterProps): ReactNode {
  return (
    <div>
      <select
        className="input"
        aria-label="State"
        value={value ?? ''}
        onChange={({ target }) => onChange(target.value)}
      >
        <option value="">All states</option>
        {states.map((name) => (
          <option key={name} value={name}>
            {humanize(name)}
          </option>
        ))}
      </select>
    </div>
  );
}
