import type { FieldValues } from 'react-hook-form';
import { tabStorage } from '../lib/storage.js';
import { useWorkspace } from '../session/workspace.js';

/** Gives the name under which this user's input to a form is kept, in this tenant. */
export function useDraftName(): (form: string) => string {
  const { user, tenantId } = useWorkspace();
  return (form) => `draft.${user.id}.${tenantId}.${form}`;
}

/** The fields of `values` that differ from `initial`. */
export const changedFields = <Values extends FieldValues>(
  values: Values,
  initial: Values,
): Partial<Values> =>
  Object.fromEntries(
    Object.entries(values).filter(
      ([field, value]) => JSON.stringify(value) !== JSON.stringify(initial[field]),
    ),
  ) as Partial<Values>;

/** Only changes are kept, so a restored draft doesn't undo what others did to the other fields. */
export function saveDraft(name: string, changes: FieldValues, secretField?: string): void {
  const kept = Object.entries(changes).filter(([field]) => field !== secretField);
  if (kept.length === 0) dropDraft(name);
  else tabStorage.write(name, Object.fromEntries(kept));
}

export const readDraft = (name: string): FieldValues | undefined =>
  tabStorage.read(name) as FieldValues | undefined;

export const dropDraft = (name: string): void => tabStorage.remove(name);
