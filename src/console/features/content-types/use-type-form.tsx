import { useState, type ReactNode } from 'react';
import { ApiError, ifMatch } from '../../api/http.js';
import type { ContentType } from '../../api/types.js';
import { PATHS } from '../../app/paths.js';
import { Difference } from '../../forms/versioned/difference.js';
import { useVersionedForm, type VersionedForm } from '../../forms/versioned/use-versioned-form.js';
import { humanize } from '../../lib/format.js';
import { useWorkspace } from '../../session/workspace.js';
import { entryPage } from '../entries/model.js';
import { sendSparingTranslations } from '../locales/discarding.js';
import { rebaseType, mergeTypes } from './merge-types.js';
import { newField, toDefinition, toTypeValues, type TypeValues } from './type-values.js';

/** The two kinds of definition that the builder makes. */
export const KINDS = {
  type: { noun: 'content type', route: '/schemas', page: PATHS.contentTypes },
  component: { noun: 'component', route: '/components', page: PATHS.components },
};
export type Kind = keyof typeof KINDS;

const starter = (isComponent: boolean): TypeValues => ({
  ...toTypeValues({ name: '', fields: [] }, isComponent),
  fields: [newField({ name: 'title', field_type: 'text', required: true }, isComponent)],
});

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
  kind: Kind,
  existing: ContentType | undefined,
  onSaved: () => void,
): TypeFormController {
  const { api } = useWorkspace();
  const [obstacle, setObstacle] = useState<string>();
  const { noun, route } = KINDS[kind];
  const isComponent = kind === 'component';
  const valuesOf = (type: ContentType | undefined): TypeValues =>
    type ? toTypeValues(type, isComponent) : starter(isComponent);
  const controller = useVersionedForm<TypeValues, ContentType | undefined>({
    name: existing ? `${kind}.${existing.name}` : `new-${kind}`,
    saved: valuesOf(existing),
    fieldFor: (field) => field.replace(/(\.validation\.\d+)$/, '$1.rule'),
    read: async ({ values }) => {
      setObstacle(undefined);
      const types = await api<readonly ContentType[]>(route);
      const latest = types.find(({ name }) => name === values.name);
      if (existing && !latest) throw new Error(`This ${noun} has been deleted.`);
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
    write: async ({ merged, latest, ask, send }) => {
      const headers = latest ? ifMatch(latest.version ?? 0) : { 'If-None-Match': '*' };
      const definition = toDefinition(merged, latest);
      const { name, display_name, fields } = definition;
      const body = isComponent ? { name, display_name, fields } : definition;
      try {
        await sendSparingTranslations(ask, (query) =>
          send({ method: 'POST', path: route, query, headers, body }),
        );
      } catch (error) {
        if (error instanceof ApiError && error.entry) {
          setObstacle(entryPage(error.entry.type ?? name, error.entry.id));
        }
        throw error;
      }
      return `${humanize(noun)} saved`;
    },
    onSaved,
  });
  return { ...controller, obstacle };
}
