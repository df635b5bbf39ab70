import { useState, type ReactNode } from 'react';
import { ApiError, ifMatch } from '../../api/http.js';
import type { ContentType } from '../../api/types.js';
import { Difference } from '../../forms/versioned/conflict-dialog.js';
import { useVersionedForm, type VersionedForm } from '../../forms/versioned/use-versioned-form.js';
import { useWorkspace } from '../../session/workspace.js';
import { entryPage } from '../entries/model.js';
import { rebaseType, mergeTypes } from './merge-types.js';
import { newField, toDefinition, toTypeValues, type TypeValues } from './type-values.js';

const STARTER: TypeValues = {
  ...toTypeValues({ name: '', fields: [] }),
  fields: [newField({ name: 'title', field_type: 'text', required: true })],
};

const valuesOf = (type: ContentType | undefined): TypeValues =>
  type ? toTypeValues(type) : STARTER;

const version = (text: string | undefined, other = ''): ReactNode =>
  text === undefined ? (
    <span className="muted">No such field</span>
  ) : (
    <Difference text={text} from={other} />
  );

interface TypeFormController extends VersionedForm<TypeValues> {
  /** The page of the entry for which the last save was refused. */
  readonly obstacle: string | undefined;
}

export function useTypeForm(
  existing: ContentType | undefined,
  onSaved: () => void,
): TypeFormController {
  const { api } = useWorkspace();
  const [obstacle, setObstacle] = useState<string>();
  const controller = useVersionedForm<TypeValues, ContentType | undefined>({
    name: existing ? `type.${existing.name}` : 'new-type',
    saved: valuesOf(existing),
    fieldFor: (field) => field.replace(/(\.validation\.\d+)$/, '$1.rule'),
    read: async ({ values }) => {
      setObstacle(undefined);
      const types = await api<readonly ContentType[]>('/schemas');
      const latest = types.find(({ name }) => name === values.name);
      if (existing && !latest) throw new Error('This content type has been deleted.');
      return latest;
    },
    valuesOf,
    rebase: (edit, sent, latest) => rebaseType(edit, sent, valuesOf(latest)),
    merge: (edit, latest, choices) => {
      if (!latest) return { values: edit.values, conflicts: [] };
      const { values, conflicts } = mergeTypes(edit, valuesOf(latest), choices);
      const shown = conflicts.map(({ mine, theirs, ...conflict }) => ({
        ...conflict,
        mine: version(mine, theirs),
        theirs: version(theirs, mine),
      }));
      return { values, conflicts: shown };
    },
    write: async ({ merged, latest, send }) => {
      const headers = latest ? ifMatch(latest.version ?? 0) : { 'If-None-Match': '*' };
      try {
        await send({
          method: 'POST',
          path: '/schemas',
          headers,
          body: toDefinition(merged, latest),
        });
      } catch (error) {
        if (error instanceof ApiError && error.entry) {
          setObstacle(entryPage(merged.name, error.entry.id));
        }
        throw error;
      }
      return 'Content type saved';
    },
    onSaved,
  });
  return { ...controller, obstacle };
}
