import { CircleCheck, ListChecks, Play, Undo2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { useNavigate } from 'react-router';
import { useCallers, usePagedRead } from '../../api/queries.js';
import { useAction } from '../../api/use-action.js';
import { formatDateTime, humanize } from '../../lib/format.js';
import { useWorkspace } from '../../session/workspace.js';
import { Badge, type Tone } from '../../ui/badge.js';
import { Button } from '../../ui/button.js';
import { Caller } from '../../ui/caller.js';
import { CodeBlock } from '../../ui/code-block.js';
import { ConfirmButton } from '../../ui/confirm.js';
import { DialogButton } from '../../ui/dialog-button.js';
import { Card, Facts } from '../../ui/page.js';
import { PagedTable } from '../../ui/paged-table.js';
import { EmptyState } from '../../ui/states.js';
import type { Column } from '../../ui/table.js';
import { FullTime, RelativeTime } from '../../ui/time.js';
import { notify } from '../../ui/toasts.js';
import { StateFilter } from '../../ui/state-filter';
import { REFRESH_MS, useListFilter, WORK, type Work, type WorkAction } from './model.js';

const STATES: Record<Work['state'], Tone> = {
  running: 'info',
  waiting: 'warning',
  failed: 'danger',
};
const STEP_STATES: Record<Work['steps'][number]['state'], Tone> = {
  done: 'success',
  failed: 'danger',
  undone: 'neutral',
};

const COLUMNS: Column<Work>[] = [
  { title: 'Name', kind: 'text', cell: ({ name }) => <bdi title={name}>{name}</bdi> },
  {
    title: 'Key',
    kind: 'text',
    cell: ({ key }) => (
      <bdi className="mono" title={key}>
        {key}
      </bdi>
    ),
  },
  { title: 'State', cell: (work) => <State work={work} /> },
  { title: 'Attempts', kind: 'number', cell: ({ attempts }) => attempts },
  { title: 'Error', kind: 'text', share: 1.5, cell: errorOf },
  { title: 'Begun', cell: ({ created_at }) => <RelativeTime time={created_at} /> },
  { title: 'Actions', kind: 'actions', cell: (work) => <Actions work={work} /> },
];

export function UnfinishedWork(): ReactNode {
  const navigate = useNavigate();
  const [state, linkTo] = useListFilter('state', 'page');
  // The oldest come first, so new work doesn't shift a later page.
  const list = usePagedRead<Work>(WORK, {
    query: { state },
    refreshEveryMs: (page) => !!page && REFRESH_MS,
  });
  const filter = (
    <StateFilter
      states={Object.keys(STATES)}
      value={state}
      onChange={(chosen) => void navigate(linkTo(chosen))}
    />
  );
  const nothing = state ? `No work is in the state ${state}` : 'No work is unfinished';
  return (
    <Card title="Unfinished work" description="Oldest first" actions={filter}>
      <PagedTable
        label="Unfinished work"
        {...list}
        columns={COLUMNS}
        rowKey={({ id }) => id}
        empty={<EmptyState icon={CircleCheck} title={nothing} />}
      />
    </Card>
  );
}

function errorOf({ error, withheld }: Work): string | null {
  return withheld ? 'Only a super admin may read this error' : error;
}

function State({ work: { state, undoing } }: { work: Work }): ReactNode {
  return (
    <Badge tone={STATES[state]}>
      {humanize(state)}
      {undoing && ', undoing'}
    </Badge>
  );
}

function Actions({ work }: { work: Work }): ReactNode {
  const { api } = useWorkspace();
  const { id, name, state, resumes_by_itself } = work;
  const act = async (action: string): Promise<string> =>
    (await api<WorkAction>(`${WORK}/${id}/${action}`, { method: 'POST' })).detail;
  const resume = useAction(() => act('resume'));
  return (
    <>
      {(state === 'failed' || (state === 'waiting' && resumes_by_itself)) && (
        <Button variant="ghost" icon={Play} pending={resume.pending} onClick={() => resume.run()}>
          Resume
        </Button>
      )}
      <DialogButton title="Steps" icon={ListChecks}>
        {() => <Details work={work} />}
      </DialogButton>
      <ConfirmButton
        icon={Undo2}
        iconLabel={`Cancel ${name}`}
        action="Cancel work"
        consequence={
          <>
            <code className="verbatim">{name}</code> will never succeed.{' '}
            {resumes_by_itself
              ? 'Its finished steps are undone, the last one first.'
              : 'It is no workflow, so its steps are undone only if its client retries.'}
          </>
        }
        perform={() => act('cancel')}
        onDone={(detail) => notify(detail)}
      />
    </>
  );
}

function Details({ work }: { work: Work }): ReactNode {
  const { name, key, user_id, steps } = work;
  const caller = useCallers().get(user_id);
  const error = errorOf(work);
  return (
    <>
      <Facts
        facts={[
          ['Name', name],
          ['Key', <code key="key">{key}</code>],
          ['User', user_id ? <Caller id={user_id} name={caller} /> : 'None'],
          ['State', <State key="state" work={work} />],
          ['Begun', <FullTime key="begun" time={work.created_at} />],
          ['Next attempt', nextAttemptOf(work)],
        ]}
      />
      {steps.length === 0 ? (
        <p className="muted">No step has been recorded yet.</p>
      ) : (
        <ol className="timeline" aria-label="Timeline">
          {steps.map((step, index) => (
            <li key={index} className={`tone-${STEP_STATES[step.state]}`}>
              <code className="verbatim">{step.name}</code>
              <Badge tone={STEP_STATES[step.state]}>{humanize(step.state)}</Badge>
              <time className="muted" dateTime={step.at}>
                {formatDateTime(step.at)}
              </time>
            </li>
          ))}
        </ol>
      )}
      {error && (
        <>
          <h3>Last error</h3>
          <CodeBlock label="error" text={error} />
        </>
      )}
    </>
  );
}

function nextAttemptOf({ state, next_attempt_at }: Work): ReactNode {
  if (next_attempt_at) return <FullTime time={next_attempt_at} />;
  if (state === 'running') return 'One is under way';
  return state === 'failed' ? 'Once it is resumed' : 'When its client retries';
}
