import { CalendarClock, EyeOff, Undo2 } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { useForm } from 'react-hook-form';
import { describeError } from '../../../api/http.js';
import { useAction } from '../../../api/use-action.js';
import { Form } from '../../../forms/form.js';
import { TextField } from '../../../forms/inputs.js';
import { useSubmission } from '../../../forms/use-submission.js';
import { problemWith, toInput } from '../../../lib/field-values.js';
import { formatDateTime } from '../../../lib/format.js';
import { useWorkspace } from '../../../session/workspace.js';
import { Button } from '../../../ui/button.js';
import { Callout } from '../../../ui/callout.js';
import { ConfirmButton } from '../../../ui/confirm.js';
import { Dialog } from '../../../ui/dialog.js';
import { RelativeTime } from '../../../ui/time.js';
import { isHidden } from '../model.js';
import type { EntryForm } from './use-entry-form.js';
import { writeAsRead, type WorkingCopy } from './working-copy.js';

interface PublishingProps {
  readonly copy: WorkingCopy;
  readonly form: EntryForm;
}

/** Says what viewers don't see yet, and when they will. */
export function PendingNotices({ copy, form }: PublishingProps): ReactNode {
  const { entry, draft, path } = copy;
  const { api } = useWorkspace();
  const cancel = useAction(async (message: string) => {
    await api(`${path}/schedule`, { method: 'DELETE' });
    return message;
  });
  return (
    <>
      {entry.publish_error && (
        <Callout
          tone="danger"
          title="It could not be published when it was due"
          action={
            <Button pending={cancel.pending} onClick={() => cancel.run('Notice dismissed')}>
              Dismiss
            </Button>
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
            <Button pending={cancel.pending} onClick={() => cancel.run('Schedule cancelled')}>
              Cancel schedule
            </Button>
          }
        >
          The draft, with any later saves, goes live <RelativeTime time={entry.publish_at} />.
        </Callout>
      )}
      {draft && (
        <Callout
          tone="warning"
          title="This entry has changes that are not published"
          action={
            <ConfirmButton
              icon={Undo2}
              action="Discard draft"
              consequence="Its changes are lost, as are your unsaved ones. The entry stays as it was before them."
              perform={async () => {
                await writeAsRead(api, 'DELETE', `${path}/draft`, entry.version);
                form.discardDraft();
              }}
              doneMessage="Draft discarded"
            />
          }
        >
          Saved by {draft.author}, <RelativeTime time={draft.updated_at} />.
        </Callout>
      )}
    </>
  );
}

export function PublishingActions({ copy: { entry, path }, form }: PublishingProps): ReactNode {
  const { api } = useWorkspace();
  const [scheduling, setScheduling] = useState(false);
  const close = (): void => setScheduling(false);
  return (
    <div className="row">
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
          consequence="Viewers and sites no longer see this entry. Any schedule is cancelled."
          perform={() => api(`${path}/unpublish`, { method: 'PUT' })}
          doneMessage="Entry unpublished"
        />
      )}
      {scheduling && (
        <Dialog
          title="Schedule"
          description="Saves what is on screen as a draft, and publishes it at this time."
          onClose={close}
        >
          <ScheduleForm
            current={entry.publish_at}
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
  return problemWith('datetime', text) ?? (isPast ? 'This time has passed.' : undefined);
}

function ScheduleForm(props: {
  current: string | null | undefined;
  onSchedule: (time: string) => void;
  onClose: () => void;
}): ReactNode {
  const form = useForm({
    defaultValues: { time: toInput('datetime', props.current).slice(0, 16) },
  });
  const controller = useSubmission(form, {
    submit: ({ time }) => {
      props.onClose();
      props.onSchedule(new Date(time).toISOString());
      return Promise.resolve();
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
