import type { FieldValues } from 'react-hook-form';
import { isSameJson } from '../lib/json.js';
import { tabStorage } from '../lib/storage.js';
import { useWorkspace } from '../session/workspace.js';

const PREFIX = 'draft.';

/** Gives the name under which this user's input to a form is kept, in this tenant. */
export function useDraftName(): (form: string) => string {
  const { user, tenantId } = useWorkspace();
  return (form) => `${PREFIX}${user.id}.${tenantId}.${form}`;
}

/** The fields of `values` that differ from `initial`. */
export const changedFields = <Values extends FieldValues>(
  values: Values,
  initial: Values,
): Partial<Values> =>
  Object.fromEntries(
    Object.entries(values).filter(([field, value]) => !isSameJson(value, initial[field])),
  ) as Partial<Values>;

/** Only changes are kept, so a restored draft doesn't undo what others did to the other fields. */
export function saveDraft(name: string, changes: FieldValues): void {
  if (Object.keys(changes).length === 0) dropDraft(name);
  else tabStorage.write(name, changes);
}

export const readDraft = (name: string): FieldValues | undefined =>
  tabStorage.read(name) as FieldValues | undefined;

export const dropDraft = (name: string): void => tabStorage.remove(name);

/** Whether this tab keeps unsaved input of any form. */
export const hasDrafts = (): boolean => tabStorage.names().some((name) => name.startsWith(PREFIX));
