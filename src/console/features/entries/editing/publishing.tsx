import { CalendarClock, EyeOff, Send, Undo2 } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { describeError } from '../../../api/errors.js';
import type { Entry } from '../../../api/types.js';
import { useAction } from '../../../api/use-action.js';
import { datetime } from '../../../field-types/datetime.js';
import { inputProblem } from '../../../field-types/field-type.js';
import { Form } from '../../../forms/form.js';
import { TextField } from '../../../forms/inputs.js';
import { useDraftForm } from '../../../forms/use-draft-form.js';
import { formatDateTime } from '../../../lib/format.js';
import { useWorkspace } from '../../../session/workspace.js';
import { Button } from '../../../ui/button.js';
import { Callout } from '../../../ui/callout.js';
import { ConfirmButton } from '../../../ui/confirm.js';
import { Dialog } from '../../../ui/dialog.js';
import { RelativeTime } from '../../../ui/time.js';
import { useControls } from '../controls.js';
import { isHidden } from '../model.js';
import type { EntryForm } from './use-entry-form.js';
import { writeAsRead, type WorkingCopy } from './working-copy.js';

interface PublishingProps {
  readonly copy: WorkingCopy;
  readonly form: EntryForm;
}

/** Says what viewers don't see yet, and when they will. */
export function PendingNotices({ copy, form }: PublishingProps): ReactNode {
  const { entry, draft, path, locale } = copy;
  const { api } = useWorkspace();
  const may = useControls(copy.type, entry);
  const cancel = useAction(async (message: string) => {
    await api(`${path}/schedule`, { method: 'DELETE', query: { locale } });
    return message;
  });
  return (
    <>
      {entry.publish_error && (
        <Callout
          tone="danger"
          title="It could not be published when it was due"
          action={
            may.publish && (
              <Button pending={cancel.pending} onClick={() => cancel.run('Notice dismissed')}>
                Dismiss
              </Button>
            )
          }
        >
          {describeError(entry.publish_error)}
        </Callout>
      )}
      {entry.publish_at && (
        <Callout
          tone="info"
          title={`Scheduled for ${formatDateTime(entry.publish_at)}`}
          action={
            may.publish && (
              <Button pending={cancel.pending} onClick={() => cancel.run('Schedule cancelled')}>
                Cancel schedule
              </Button>
            )
          }
        >
          The draft, with any later saves, goes live <RelativeTime time={entry.publish_at} />.
        </Callout>
      )}
      {draft && (
        <Callout
          tone="warning"
          title={`This ${locale ? 'translation' : 'entry'} has changes that are not published`}
          action={
            may.edit && (
              <ConfirmButton
                icon={Undo2}
                action="Discard draft"
                consequence={`The draft is kept as a revision, and your unsaved changes are lost.${entry.publish_at && !isHidden(entry) ? ' The schedule is cancelled.' : ''}`}
                perform={async () => {
                  await writeAsRead(api, copy, '/draft', { method: 'DELETE' });
                  form.unsaved.discard();
                }}
                doneMessage="Draft discarded"
              />
            )
          }
        >
          Saved by {draft.author}, <RelativeTime time={draft.updated_at} />.
        </Callout>
      )}
    </>
  );
}

export function PublishingActions({
  copy: { type, entry, path, locale },
  form,
}: PublishingProps): ReactNode {
  const { api } = useWorkspace();
  const hasFormButtons = useControls(type, entry).edit;
  const [scheduling, setScheduling] = useState(false);
  const close = (): void => setScheduling(false);
  return (
    <div className="row">
      {!hasFormButtons && (
        <Button
          variant="primary"
          icon={Send}
          pending={form.pending}
          onClick={() => form.publish({})}
        >
          Publish
        </Button>
      )}
      <Button
        icon={CalendarClock}
        unavailable={form.pending}
        aria-haspopup="dialog"
        onClick={() => setScheduling(true)}
      >
        Schedule
      </Button>
      {!isHidden(entry) && (
        <ConfirmButton
          icon={EyeOff}
          action="Unpublish"
          consequence={`Viewers and sites no longer see this ${locale ? 'translation' : 'entry'}. Any schedule is cancelled.`}
          perform={() => api(`${path}/unpublish`, { method: 'PUT', query: { locale } })}
          doneMessage={locale ? 'Translation unpublished' : 'Entry unpublished'}
        />
      )}
      {scheduling && (
        <Dialog
          title="Schedule"
          description="Saves what is on screen as a draft, and publishes it at this time."
          onClose={close}
        >
          <ScheduleForm
            entry={entry}
            onClose={close}
            onSchedule={(publish_at) => form.publish({ publish_at })}
          />
        </Dialog>
      )}
    </div>
  );
}

function checkTime(text: string): string | undefined {
  const isPast = new Date(text).getTime() <= Date.now();
  return inputProblem(datetime)(text) ?? (isPast ? 'This time has passed.' : undefined);
}

function ScheduleForm(props: {
  entry: Entry;
  onSchedule: (time: string) => void;
  onClose: () => void;
}): ReactNode {
  const { id, publish_at } = props.entry;
  const controller = useDraftForm({
    name: `schedule.${id}`,
    initial: { time: publish_at ? datetime.format(publish_at).slice(0, 16) : '' },
    save: ({ time }) => Promise.resolve(new Date(time).toISOString()),
    // The entry's form saves, and must judge by what the user has seen and not by a fresh read.
    writesNothing: true,
    onSaved: (time) => {
      props.onClose();
      props.onSchedule(time);
    },
  });
  return (
    <Form controller={controller} submitLabel="Save and schedule" onCancel={props.onClose}>
      <TextField
        name="time"
        label="Publish at"
        type="datetime-local"
        hint={`In your time zone, ${Intl.DateTimeFormat().resolvedOptions().timeZone}.`}
        check={checkTime}
        required
      />
    </Form>
  );
}
