import type { Action, Rights } from '../api/types.js';
import { useWorkspace } from './workspace.js';

/** Stands for the tenant's files where a content type's name is asked for. */
export const MEDIA = '_media';

export interface Allowed {
  /** Without an entry: on some entries. */
  readonly may: (action: Action, entry?: { readonly created_by?: string | null }) => boolean;
  /** Whether the user sees drafts, private fields and the bin, of their own entries at least. */
  readonly isEditor: boolean;
}

const EVERYTHING: Allowed = { may: () => true, isEditor: true };

/** What the signed-in user may do with a content type. It only hides controls: the server decides. */
export function useRights(schemaName: string): Allowed {
  return useRightsByType()(schemaName);
}

export function useRightsByType(): (schemaName: string) => Allowed {
  const { user, rights, can } = useWorkspace();
  return (schemaName) => {
    if (can('admin')) return EVERYTHING;
    const found: Partial<Rights> = rights.find((each) => each.schema_name === schemaName) ?? {};
    const { own = [], others = [], is_editor = false } = found;
    return {
      may: (action, entry) =>
        (!entry || entry.created_by === user.id ? own : others).includes(action),
      isEditor: is_editor,
    };
  };
}
