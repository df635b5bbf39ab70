import { useMutation } from '@tanstack/react-query';
import { Download, Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { describeError } from '../../api/errors.js';
import { ApiError } from '../../api/http.js';
import { changedFields } from '../../forms/drafts.js';
import { Form } from '../../forms/form.js';
import { Choice, TextAreaField, TextField } from '../../forms/inputs.js';
import { useDraftForm } from '../../forms/use-draft-form.js';
import { formatDateTime } from '../../lib/format.js';
import { MEDIA, useRights } from '../../session/rights.js';
import { useWorkspace } from '../../session/workspace.js';
import { Button, LinkButton } from '../../ui/button.js';
import { Callout } from '../../ui/callout.js';
import { CodeBlock } from '../../ui/code-block.js';
import { ConfirmButton } from '../../ui/confirm.js';
import { Facts } from '../../ui/page.js';
import { notify } from '../../ui/toasts.js';
import { entriesPage, entryPage } from '../entries/model.js';
import { summaryOf, type MediaFile } from './model.js';
import { Thumbnail } from './thumbnail.js';
import { saveToDisk } from './transfers.js';

interface FileProps {
  readonly file: MediaFile;
  readonly onClose: () => void;
}

export function FileDetails({ file, onClose }: FileProps): ReactNode {
  const { api } = useWorkspace();
  const { may, isEditor } = useRights(MEDIA);
  const isChangeable = !file.public || may('publish');
  const download = useMutation({
    mutationFn: () => saveToDisk(api, file, isEditor),
    onError: (error) => notify(describeError(error), 'error'),
  });
  const details = (
    <>
      <Thumbnail file={file} />
      <Facts
        facts={[
          ['Type', file.content_type],
          ['Size', summaryOf(file)],
          ['Uploaded', formatDateTime(file.created_at)],
          ['ID', file.id],
        ]}
      />
      <CodeBlock label="Path on the Content API" text={file.url} />
      <div className="row">
        <Button icon={Download} pending={download.isPending} onClick={() => download.mutate()}>
          {isEditor ? 'Download original' : 'Download'}
        </Button>
        {isChangeable && may('delete') && (
          <ConfirmButton
            icon={Trash2}
            action="Delete file"
            consequence={
              <>
                Links to <bdi>{file.filename}</bdi> stop working. This cannot be undone.
              </>
            }
            perform={() => api(`/media/${file.id}`, { method: 'DELETE' })}
            explain={explainUse}
            doneMessage="File deleted"
            leave={onClose}
          />
        )}
      </div>
    </>
  );
  // Inside the form, the details scroll under its buttons, which a phone then always shows.
  return isChangeable && may('update') ? (
    <FileForm file={file} onClose={onClose}>
      {details}
    </FileForm>
  ) : (
    <>
      {details}
      <p className="verbatim">{file.alt_text}</p>
    </>
  );
}

function FileForm({ file, onClose, children }: FileProps & { children: ReactNode }): ReactNode {
  const { api } = useWorkspace();
  const mayPublish = useRights(MEDIA).may('publish');
  const initial = { filename: file.filename, alt_text: file.alt_text, public: file.public };
  const controller = useDraftForm({
    name: `file.${file.id}`,
    initial,
    // Only what was edited, so that a new name can't undo somebody's making the file private.
    save: (values) =>
      api(`/media/${file.id}`, { method: 'PATCH', body: changedFields(values, initial) }),
    doneMessage: 'File saved',
    onSaved: onClose,
  });
  return (
    <Form controller={controller} submitLabel="Save file" onCancel={onClose}>
      {children}
      <TextField name="filename" label="Name" required />
      <TextAreaField name="alt_text" label="Alt text" rows={2} hint="For those who can't see it." />
      {mayPublish && (
        <Choice
          name="public"
          label="Public"
          hint="Anyone who has its address can read it, without the place where it was taken."
        />
      )}
    </Form>
  );
}

function explainUse(error: unknown): ReactNode {
  const { id, type, inBin } = (error instanceof ApiError && error.entry) || {};
  if (!id || !type) return undefined;
  return inBin ? (
    <Callout
      tone="danger"
      title="The file is used by an entry in the bin. Erase that first, or restore it and remove the file."
      action={<LinkButton to={`${entriesPage(type)}?status=deleted`}>Open the bin</LinkButton>}
    />
  ) : (
    <Callout
      tone="danger"
      title="The file is used by an entry. Remove it there first."
      action={<LinkButton to={entryPage(type, id)}>Open the entry</LinkButton>}
    />
  );
}
