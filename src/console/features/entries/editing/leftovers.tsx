import { Eraser } from 'lucide-react';
import type { ReactNode } from 'react';
import { hasStatus } from '../../../api/http.js';
import { asText } from '../../../lib/format.js';
import { useWorkspace } from '../../../session/workspace.js';
import { ConfirmButton } from '../../../ui/confirm.js';
import { Card } from '../../../ui/page.js';
import { leftoversOf } from '../values.js';
import type { WorkingCopy } from './working-copy.js';

/** The values that an entry keeps of removed fields. */
export function Leftovers({ copy: { type, entry, path } }: { copy: WorkingCopy }): ReactNode {
  const { api } = useWorkspace();
  const leftovers = leftoversOf(type, entry.data);
  if (leftovers.length === 0) return null;

  const erase = (name: string): Promise<unknown> =>
    api(path, { method: 'PUT', body: { data: { [name]: null } } }).catch((error: unknown) => {
      // To the server, a value that has been erased already is an unknown field.
      if (!(hasStatus(error, 422) && error.fieldErrors[0]?.field === name)) throw error;
    });
  return (
    <Card
      title="Removed fields"
      description="These are no longer in the content type, but the entry still holds their values."
    >
      <ul className="card-list entry-leftovers">
        {leftovers.map(([name, value]) => (
          <li key={name}>
            <div>
              <code className="muted">{name}</code>
              <p className="verbatim">{asText(value)}</p>
            </div>
            <ConfirmButton
              icon={Eraser}
              iconLabel={`Erase ${name}`}
              action="Erase value"
              consequence={`The entry loses its value for ${name} at once. Revisions keep it.`}
              perform={() => erase(name)}
              doneMessage="Value erased"
            />
          </li>
        ))}
      </ul>
    </Card>
  );
}
