import { History } from 'lucide-react';
import type { ReactNode } from 'react';
import { useRead } from '../../../api/queries.js';
import type { Entry } from '../../../api/types.js';
import { useAction } from '../../../api/use-action.js';
import { toInput } from '../../../lib/field-values.js';
import { asText, formatDateTime, humanize } from '../../../lib/format.js';
import { useWorkspace } from '../../../session/workspace.js';
import { Button } from '../../../ui/button.js';
import { ConfirmButton } from '../../../ui/confirm.js';
import { Dialog } from '../../../ui/dialog.js';
import { Facts } from '../../../ui/page.js';
import { Loaded } from '../../../ui/states.js';
import { inputName, isHidden, isRelation, leftoversOf, toValues, valueOf } from '../model.js';
import { FieldValue } from './field-value.js';
import { writeAsRead, type WorkingCopy } from './working-copy.js';

const RESTORE = 'Restore this revision';
const RESTORED = 'Revision restored';

export interface Revision extends Pick<Entry, 'id' | 'data' | 'created_at'> {
  readonly author: string | null;
}

interface LinkedRevision extends Revision {
  readonly links: Readonly<Record<string, readonly string[]>>;
}

export interface RestoreProps {
  readonly copy: WorkingCopy;
  readonly hasUnsaved: boolean;
  readonly discardUnsaved: () => void;
}

export function RevisionDrawer(
  props: RestoreProps & { revision: Revision; onClose: () => void },
): ReactNode {
  const { copy, hasUnsaved, revision, onClose } = props;
  const { entry, draft, path } = copy;
  const { api } = useWorkspace();
  const whole = useRead<LinkedRevision>(`${path}/revisions/${revision.id}`);

  const restore = async (): Promise<string> => {
    const restorePath = `${path}/revisions/${revision.id}/restore`;
    const { version } = await writeAsRead<Entry>(api, 'PUT', restorePath, entry.version);
    // Either would lie over the restored values, and make a mixture.
    if (draft) await writeAsRead(api, 'DELETE', `${path}/draft`, version);
    props.discardUnsaved();
    onClose();
    return RESTORED;
  };
  const action = useAction(restore);
  const lost = [hasUnsaved && 'your unsaved changes', draft && 'the unpublished draft'].filter(
    Boolean,
  );
  return (
    <Dialog
      kind="drawer"
      title="Revision"
      description={`The entry as it was until ${formatDateTime(revision.created_at)}. Text that differs from today's is marked.`}
      onClose={onClose}
    >
      <Loaded query={whole}>{(read) => <Facts facts={factsOf(copy, read)} />}</Loaded>
      <div>
        {lost.length > 0 ? (
          <ConfirmButton
            icon={History}
            action={RESTORE}
            consequence={`This discards ${lost.join(' and ')}.`}
            perform={restore}
            doneMessage={RESTORED}
          />
        ) : (
          <Button
            variant="primary"
            icon={History}
            pending={action.pending}
            onClick={() => action.run()}
          >
            {RESTORE}
          </Button>
        )}
      </div>
      <p className="muted">
        {!isHidden(entry) && 'Viewers see it at once. '}The present version is kept as a revision
        too.
      </p>
    </Dialog>
  );
}

function factsOf(
  { type, data: present }: WorkingCopy,
  { data, links }: LinkedRevision,
): [string, ReactNode][] {
  const today = toValues(type, present);
  const fields = type.fields.map((field): [string, ReactNode] => {
    const text = isRelation(field)
      ? (links[field.name] ?? []).join(',')
      : toInput(field.field_type, valueOf(data, field.name));
    const other = today[inputName(field.name)] ?? '';
    return [
      humanize(field.name),
      <FieldValue key={field.name} field={field} text={text} other={other} />,
    ];
  });
  const leftovers = leftoversOf(type, data).map(([name, value]): [string, ReactNode] => [
    `${humanize(name)} (removed)`,
    asText(value),
  ]);
  return [...fields, ...leftovers];
}
