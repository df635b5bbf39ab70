import { useMutation } from '@tanstack/react-query';
import { Undo2 } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { useForm } from 'react-hook-form';
import { describeError, hasStatus, unlessNotFound } from '../../../api/http.js';
import { reloadQueries } from '../../../api/queries.js';
import type { ContentType, Entry } from '../../../api/types.js';
import { Form } from '../../../forms/form.js';
import { useSubmission } from '../../../forms/use-submission.js';
import { useWorkspace } from '../../../session/workspace.js';
import { Button } from '../../../ui/button.js';
import { Dialog } from '../../../ui/dialog.js';
import { notify } from '../../../ui/toasts.js';
import { EntryFields } from '../editing/entry-fields.js';
import { entryRoute, entryTitle, inputName, toData, toValues } from '../model.js';

export function UndeleteButton({ type, entry }: { type: ContentType; entry: Entry }): ReactNode {
  const { api } = useWorkspace();
  const path = entryRoute(type.name, entry.id);
  /** The fields that no longer fit, and why the last attempt was refused. */
  const [misfit, setMisfit] = useState<{ names: string[]; reason: string }>();

  const undelete = async (data: Entry['data']): Promise<void> => {
    try {
      await api(`${path}/undelete`, { method: 'PUT', body: { data } });
    } catch (error) {
      if (!hasStatus(error, 409)) throw error;
      const named = error.fieldErrors.map(({ field }) => field);
      if (named.length > 0) {
        const names = [...new Set([...(misfit?.names ?? []), ...named])];
        setMisfit({ names, reason: describeError(error) });
      }
      // An attempt whose answer was lost has brought it back already.
      if (named.length > 0 || !(await api<Entry>(path).catch(unlessNotFound))) throw error;
    }
    await reloadQueries();
    notify('Entry restored');
  };
  const { mutate, isPending } = useMutation({
    mutationFn: undelete,
    onError: (error) => {
      const isAsked = hasStatus(error, 409) && error.fieldErrors.length > 0;
      if (!isAsked) notify(describeError(error), 'error');
    },
  });
  const title = `Restore ${entryTitle(type, entry)}`;
  const close = (): void => setMisfit(undefined);
  return (
    <>
      <Button
        variant="ghost"
        icon={Undo2}
        aria-label={title}
        pending={isPending}
        onClick={() => mutate({})}
      >
        Restore
      </Button>
      {misfit && (
        <Dialog title={title} description={misfit.reason} onClose={close}>
          <MisfitForm
            type={type}
            entry={entry}
            names={misfit.names}
            undelete={undelete}
            onCancel={close}
          />
        </Dialog>
      )}
    </>
  );
}

interface MisfitFormProps {
  readonly type: ContentType;
  readonly entry: Entry;
  readonly names: readonly string[];
  readonly undelete: (data: Entry['data']) => Promise<void>;
  readonly onCancel: () => void;
}

function MisfitForm({ type, entry, names, undelete, onCancel }: MisfitFormProps): ReactNode {
  const part = { ...type, fields: type.fields.filter(({ name }) => names.includes(name)) };
  const form = useForm({ defaultValues: toValues(type, entry.data) });
  const controller = useSubmission(form, {
    fieldFor: inputName,
    submit: (values) => undelete(toData(part, values)),
  });
  return (
    <Form controller={controller} submitLabel="Restore entry" onCancel={onCancel}>
      <EntryFields type={part} data={entry.data} />
    </Form>
  );
}
