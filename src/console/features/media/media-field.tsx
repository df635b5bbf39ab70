import { ImagePlus, X } from 'lucide-react';
import { useState, type ComponentProps, type ReactNode } from 'react';
import { route } from '../../api/client.js';
import { describeError } from '../../api/errors.js';
import { hasStatus } from '../../api/http.js';
import { useRead } from '../../api/queries.js';
import { useAction } from '../../api/use-action.js';
import { Field, type ControlProps, type FieldProps } from '../../forms/field.js';
import { usePickerView } from '../../lib/use-paging.js';
import { MEDIA, useRights } from '../../session/rights.js';
import { useWorkspace } from '../../session/workspace.js';
import { Button, IconButton } from '../../ui/button.js';
import { Callout } from '../../ui/callout.js';
import { Dialog } from '../../ui/dialog.js';
import { FileSummary, Library } from './library.js';
import { describeAccepted, PAGE_SIZE, type MediaFile } from './model.js';

interface MediaFieldProps extends FieldProps {
  /** Whether the field can be read with no sign-in, which a private file can't. */
  readonly isPublic: boolean;
  readonly readOnly?: boolean;
  readonly accept?: readonly string[];
}

/** A form's field that holds a file's id, or nothing. */
export function MediaField({ isPublic, readOnly, accept, ...field }: MediaFieldProps): ReactNode {
  const mayChoose = useRights(MEDIA).may('read');
  return (
    <Field {...field}>
      {(control) =>
        readOnly || !mayChoose ? (
          <FilePreview id={control.value} />
        ) : (
          <>
            <FilePreview id={control.value}>
              <Picker label={field.label} accept={accept} {...control} />
            </FilePreview>
            {isPublic && control.value && <PrivateWarning id={control.value} />}
          </>
        )
      }
    </Field>
  );
}

export function FilePreview({ id, children }: { id: string; children?: ReactNode }): ReactNode {
  return (
    <div className="media-picker">
      {id ? <ChosenFile id={id} /> : <span className="muted">No file</span>}
      {children}
    </div>
  );
}

function Picker(props: ControlProps & Pick<MediaFieldProps, 'label' | 'accept'>): ReactNode {
  const { label, accept, id, ref, value, onChange, 'aria-describedby': notes } = props;
  const [isChoosing, setChoosing] = useState(false);
  return (
    <div className="row">
      <Button
        id={id}
        ref={ref}
        icon={ImagePlus}
        aria-label={`Choose ${label}`}
        aria-haspopup="dialog"
        aria-describedby={notes}
        onClick={() => setChoosing(true)}
      >
        Choose
      </Button>
      {value && <IconButton label={`Remove ${label}`} icon={X} onClick={() => onChange('')} />}
      {isChoosing && (
        <FileChooser
          title={`Choose ${label}`}
          accept={accept}
          onChoose={(file) => onChange(file.id)}
          onClose={() => setChoosing(false)}
        />
      )}
    </div>
  );
}

export function ChosenFile({ id }: { id: string }): ReactNode {
  const { data: file, error } = useRead<MediaFile>(route`/media/${id}`);
  if (hasStatus(error, 404)) return <span className="muted">This file is no longer there.</span>;
  if (file) return <FileSummary file={file} />;
  return <span className="muted">{error ? describeError(error) : 'Loading…'}</span>;
}

interface FileChooserProps extends Omit<ComponentProps<typeof Dialog>, 'children'> {
  readonly accept?: readonly string[];
  readonly onChoose: (file: MediaFile) => void;
}

export function FileChooser({ accept, onChoose, ...dialog }: FileChooserProps): ReactNode {
  const view = usePickerView(PAGE_SIZE);
  const choose = (file: MediaFile): void => {
    onChoose(file);
    dialog.onClose();
  };
  const description = accept && `Only these can be chosen: ${describeAccepted(accept)}.`;
  return (
    <Dialog kind="wide" description={description} {...dialog}>
      <Library {...view} accept={accept} onChoose={choose} />
    </Dialog>
  );
}

function PrivateWarning({ id }: { id: string }): ReactNode {
  const { api } = useWorkspace();
  const path = route`/media/${id}`;
  const file = useRead<MediaFile>(path).data;
  const { may } = useRights(MEDIA);
  const { run, pending } = useAction(async () => {
    await api(path, { method: 'PATCH', body: { public: true } });
    return 'The file is public';
  });
  if (!file || file.public) return null;
  return (
    <Callout
      tone="warning"
      title="Readers who don't sign in can't see this file"
      action={
        may('update') &&
        may('publish') && (
          <Button pending={pending} onClick={() => run()}>
            Make public
          </Button>
        )
      }
    />
  );
}
