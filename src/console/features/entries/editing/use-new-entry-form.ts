import { useRef } from 'react';
import { describeError, hasStatus, ifMatch } from '../../../api/http.js';
import { reloadQueries } from '../../../api/queries.js';
import type { ContentType, Entry } from '../../../api/types.js';
import { changedFields, useDraftName } from '../../../forms/drafts.js';
import { useDraftForm } from '../../../forms/use-draft-form.js';
import type { FormController } from '../../../forms/use-submission.js';
import { keepEdit } from '../../../forms/versioned/edit-keeper.js';
import { isSameJson } from '../../../forms/versioned/edit.js';
import { toInput } from '../../../lib/field-values.js';
import { asText } from '../../../lib/format.js';
import { useWorkspace } from '../../../session/workspace.js';
import { notify } from '../../../ui/toasts.js';
import { entriesRoute, entryFormName, entryRoute, inputName } from '../model.js';
import { toData, toValues, valueOf, type EntryValues } from '../model.js';

type Body = Pick<Entry, 'data'>;

/** The name of the submit button that publishes. The other one, and so Enter, saves a draft. */
export const PUBLISH = 'publish';

export function useNewEntryForm(
  type: ContentType,
  onSaved: (entry: Entry) => void,
): FormController<EntryValues> {
  const { api } = useWorkspace();
  const draftName = useDraftName();
  const defaults = Object.fromEntries(type.fields.map((field) => [field.name, field.default]));
  const initial = toValues(type, defaults);
  const status = useRef<'draft' | 'published'>('draft');

  /** An attempt whose answer was lost made the entry. What has been typed since becomes an update. */
  async function amend(entry: Entry, sent: Body, body: Body, values: EntryValues): Promise<void> {
    const fields = type.fields.filter(
      ({ name }) => !isSameJson(valueOf(sent.data, name), valueOf(body.data, name)),
    );
    const data = { ...toData({ ...type, fields }, values), _status: body.data._status };
    try {
      const headers = ifMatch(entry.version);
      await api(entryRoute(type.name, entry.id), { method: 'PUT', headers, body: { data } });
    } catch (error) {
      // The entry's own form takes these over as unsaved changes.
      const base = { ...values };
      for (const { name, field_type } of fields) {
        const value = valueOf({ ...defaults, ...sent.data }, name);
        base[inputName(name)] =
          field_type === 'relation'
            ? [value ?? []].flat().map(asText).join(',')
            : toInput(field_type, value);
      }
      keepEdit(draftName(entryFormName(entry.id)), { base, values });
      const text =
        'Your first attempt had created this entry. Check your later changes, and save them.';
      notify(`${text} ${describeError(error)}`, 'warning');
    }
  }

  const controller = useDraftForm({
    name: `new-entry.${type.name}`,
    initial,
    fieldFor: inputName,
    save: async (values, create) => {
      // The server fills in the defaults of the fields that were left alone.
      const data = toData(type, changedFields(values, initial));
      const body = {
        data: { ...data, ...(type.with_draft_publish && { _status: status.current }) },
      };
      try {
        return await create<Entry, Body>(entriesRoute(type.name), body, (entry, sent) =>
          amend(entry, sent, body, values),
        );
      } catch (error) {
        // The type may have gained or lost a field since the form was opened.
        if (hasStatus(error, 422)) await reloadQueries();
        throw error;
      }
    },
    doneMessage: 'Entry created',
    onSaved,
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
