import { useQuery } from '@tanstack/react-query';
import { EyeOff, Send, Trash2, X } from 'lucide-react';
import { useRef, useState, type ReactNode } from 'react';
import type { Api } from '../../../api/client.js';
import { describeError } from '../../../api/errors.js';
import { hasStatus, ifMatch, unlessNotFound } from '../../../api/http.js';
import type { ContentType, Entry } from '../../../api/types.js';
import { describeAtPlace } from '../../../forms/use-submission.js';
import { localeName, plural } from '../../../lib/format.js';
import { useWorkspace } from '../../../session/workspace.js';
import { Button, IconButton } from '../../../ui/button.js';
import { Callout } from '../../../ui/callout.js';
import { Confirmation } from '../../../ui/confirm.js';
import { Dialog } from '../../../ui/dialog.js';
import { Facts } from '../../../ui/page.js';
import { Loaded } from '../../../ui/states.js';
import { notify } from '../../../ui/toasts.js';
import { useControls } from '../controls.js';
import { Effects, type Dependent } from '../delete-entry.js';
import { describePrivateFiles, readPrivateFiles } from '../editing/private-files.js';
import { entryRoute, entryTitle } from '../model.js';

export interface Selection {
  readonly rows: readonly Entry[];
  readonly chosen: readonly Entry[];
  readonly set: (entries: readonly Entry[], isChosen: boolean) => void;
}

/** Only rows that are on screen count as chosen, so that no action reaches one out of sight. */
export function useSelection(rows: readonly Entry[]): Selection {
  const [ids, setIds] = useState<readonly string[]>([]);
  const chosen = rows.filter(({ id }) => ids.includes(id));
  const set: Selection['set'] = (entries, isChosen) => {
    const named = entries.map(({ id }) => id);
    setIds((now) => [...now.filter((id) => !named.includes(id)), ...(isChosen ? named : [])]);
  };
  return { rows, chosen, set };
}

interface BulkAction {
  readonly verb: string;
  readonly done: string;
  readonly consequence: (type: ContentType) => string;
  /** Reads what else the user should know before confirming. */
  readonly lookAhead?: (api: Api, paths: readonly string[]) => Promise<ReactNode>;
  readonly perform: (api: Api, path: string, entry: Entry, locale?: string) => Promise<unknown>;
}

const PUBLISH: BulkAction = {
  verb: 'Publish',
  done: 'published',
  consequence: () =>
    'Viewers and sites see them at once, with the changes that wait in their drafts.',
  lookAhead: async (api, paths) => {
    const found = await Promise.all(
      paths.map((path) => readPrivateFiles(api, path).catch(unlessNotFound)),
    );
    const files = found.flatMap((each) => each ?? []);
    return files.length > 0 && <Callout tone="warning" title={describePrivateFiles(files)} />;
  },
  // The version keeps back a draft that was saved after the list was read.
  perform: (api, path, { version }, locale) =>
    api(`${path}/publish`, { method: 'PUT', query: { locale }, headers: ifMatch(version) }),
};

const UNPUBLISH: BulkAction = {
  verb: 'Unpublish',
  done: 'unpublished',
  consequence: () => 'Viewers and sites no longer see them. Any schedule is cancelled.',
  perform: (api, path, _, locale) => api(`${path}/unpublish`, { method: 'PUT', query: { locale } }),
};

const DELETE: BulkAction = {
  verb: 'Delete',
  done: 'deleted',
  consequence: (type) =>
    type.with_soft_delete
      ? 'They go to the bin.'
      : 'They are deleted for good, with their revisions.',
  lookAhead: async (api, paths) => {
    const found = await Promise.all(
      paths.map((path) => api<{ data: Dependent[] }>(`${path}/dependents`).catch(unlessNotFound)),
    );
    const rows = found.flatMap((each) => each?.data ?? []);
    return rows.length > 0 && <Effects rows={rows} />;
  },
  perform: (api, path) => api(path, { method: 'DELETE' }),
};

interface Job {
  readonly action: BulkAction;
  readonly entries: readonly Entry[];
}

type Refusal = readonly [title: string, reason: string];

interface BulkProps {
  readonly type: ContentType;
  readonly locale: string | undefined;
  readonly selection: Selection;
}

export function BulkActions(props: BulkProps): ReactNode {
  const { type, locale, selection } = props;
  const { chosen } = selection;
  const { publish, remove } = useControls(type);
  const [job, setJob] = useState<Job>();
  const [outcome, setOutcome] = useState<{ title: string; refusals: readonly Refusal[] }>();
  const opens = (action: BulkAction): object => ({
    'aria-haspopup': 'dialog',
    children: action.verb,
    onClick: () => setJob({ action, entries: chosen }),
  });
  const report = ({ action, entries }: Job, refusals: readonly Refusal[]): void => {
    const done = `${plural(entries.length - refusals.length, 'entry', 'entries')} ${action.done}`;
    if (refusals.length === 0) notify(done);
    else setOutcome({ title: `${done}, and ${refusals.length} not`, refusals });
  };
  return (
    <>
      {chosen.length > 0 && (
        <div className="bulk-actions row" role="group" aria-label="Selected entries">
          <strong role="status">{chosen.length} selected</strong>
          {publish && type.with_draft_publish && <Button icon={Send} {...opens(PUBLISH)} />}
          {publish && type.with_draft_publish && <Button icon={EyeOff} {...opens(UNPUBLISH)} />}
          {/* In a translation's list it would be unclear whether the whole entry goes. */}
          {remove && !locale && <Button icon={Trash2} {...opens(DELETE)} />}
          <IconButton
            label="Clear the selection"
            icon={X}
            onClick={() => selection.set(chosen, false)}
          />
        </div>
      )}
      {job && (
        <BulkQuestion
          {...props}
          {...job}
          onDone={(refusals) => report(job, refusals)}
          onClose={() => setJob(undefined)}
        />
      )}
      {outcome && (
        <Dialog
          title={outcome.title}
          description="These are as they were."
          onClose={() => setOutcome(undefined)}
        >
          <Facts facts={outcome.refusals} />
        </Dialog>
      )}
    </>
  );
}

function BulkQuestion(
  props: BulkProps & Job & { onDone: (refusals: readonly Refusal[]) => void; onClose: () => void },
): ReactNode {
  const { type, locale, selection, action, entries } = props;
  const { api, tenantId } = useWorkspace();
  const [isSent, setSent] = useState(false);
  const finished = useRef(new Set<Entry>());
  const paths = entries.map(({ id }) => entryRoute(type.name, id));
  const notes = useQuery({
    queryKey: [tenantId, action.verb, paths],
    queryFn: async () => (await action.lookAhead?.(api, paths)) ?? null,
    enabled: !isSent,
    gcTime: 0,
    structuralSharing: false,
  });

  /** One entry's refusal holds up no other. With no response, a second press goes on from there. */
  async function perform(): Promise<Refusal[]> {
    setSent(true);
    const refusals: Refusal[] = [];
    for (const entry of entries.filter((each) => !finished.current.has(each))) {
      try {
        await action.perform(api, entryRoute(type.name, entry.id), entry, locale);
        finished.current.add(entry);
        selection.set([entry], false);
      } catch (error) {
        if (hasStatus(error, 0) || hasStatus(error, 401)) throw error;
        const reasons = hasStatus(error, 422) ? error.fieldErrors.map(describeAtPlace) : [];
        refusals.push([entryTitle(type, entry), reasons.join(' ') || describeError(error)]);
      }
    }
    return refusals;
  }
  return (
    <Confirmation
      action={`${action.verb} ${plural(entries.length, 'entry', 'entries')}${locale ? ` in ${localeName(locale)}` : ''}`}
      consequence={action.consequence(type)}
      harmless={action === PUBLISH}
      blocked={notes.data === undefined}
      perform={perform}
      onDone={props.onDone}
      onClose={props.onClose}
    >
      <Loaded query={notes}>{(shown) => shown}</Loaded>
    </Confirmation>
  );
}
