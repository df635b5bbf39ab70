import { useRef } from 'react';
import { hasStatus } from '../../../api/http.js';
import { reloadQueries } from '../../../api/queries.js';
import type { ContentType, Entry } from '../../../api/types.js';
import { changedFields, useDraftName } from '../../../forms/drafts.js';
import { useDraftForm } from '../../../forms/use-draft-form.js';
import type { FormController } from '../../../forms/use-submission.js';
import { keepEdit } from '../../../forms/versioned/edit-keeper.js';
import { useLeave } from '../../../lib/lifetime.js';
import { useRights } from '../../../session/rights.js';
import { useWorkspace } from '../../../session/workspace.js';
import { notify } from '../../../ui/toasts.js';
import {
  entriesPage,
  entriesRoute,
  entryFormName,
  entryPage,
  entryRoute,
  entryTitle,
  isHidden,
} from '../model.js';
import { inputAt, toData, toValues, type EntryValues } from '../values.js';
import { warnOfPrivateFiles } from './private-files.js';
import type { WorkingCopy } from './working-copy.js';

/** The name of the submit button that publishes. The other one, and so Enter, saves a draft. */
export const PUBLISH = 'publish';

export function useNewEntryForm(
  type: ContentType,
  original?: WorkingCopy,
): FormController<EntryValues> {
  const { api } = useWorkspace();
  const draftName = useDraftName();
  const mayRead = useRights(type.name).may('read');
  const leave = useLeave();
  const defaults = Object.fromEntries(type.fields.map((field) => [field.name, field.default]));
  const blank = toValues(type, defaults);
  const copied = type.fields.filter(({ unique, from }) => !unique && !from);
  const initial = {
    ...blank,
    ...(original && toValues({ ...type, fields: copied }, original.data)),
  };
  const status = useRef<'draft' | 'published'>('draft');

  const controller = useDraftForm<EntryValues, Entry>({
    name: original ? `duplicate.${original.entry.id}` : `new-entry.${type.name}`,
    initial,
    fieldFor: inputAt,
    save: async (values, create) => {
      // The server fills in the defaults of the fields that were left alone.
      const data = toData(type, changedFields(values, blank));
      const publishing = type.with_draft_publish && { _status: status.current };
      try {
        return await create(entriesRoute(type.name), { data: { ...data, ...publishing } });
      } catch (error) {
        // The type may have gained or lost a field since the form was opened.
        if (hasStatus(error, 422)) await reloadQueries();
        throw error;
      }
    },
    describeEarlier: (entry) => ({ name: entryTitle(type, entry), keep: 'Edit that entry' }),
    doneMessage: 'Entry created',
    onSaved: (entry, edit) => {
      if (!mayRead) return leave(entriesPage(type.name), { replace: true });
      // What was typed after the request left becomes an unsaved change in the entry's own form.
      keepEdit(draftName(entryFormName(entry.id)), edit);
      leave(entryPage(type.name, entry.id), { replace: true });
      if (!isHidden(entry)) void warnOfPrivateFiles(api, type, entryRoute(type.name, entry.id));
      if (type.with_draft_publish && isHidden(entry) !== (status.current === 'draft')) {
        const outcome = isHidden(entry) ? 'saved it as a draft' : 'published it';
        notify(`Your earlier attempt had already ${outcome}.`, 'warning');
      }
    },
  });
  return {
    ...controller,
    onSubmit: (event) => {
      const pressed = (event.nativeEvent as SubmitEvent).submitter?.getAttribute('name');
      if (!controller.pending) status.current = pressed === PUBLISH ? 'published' : 'draft';
      controller.onSubmit(event);
    },
  };
}
