import { CircleCheck, Info, RotateCw, Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link, useNavigate } from 'react-router';
import { usePagedRead } from '../../api/queries.js';
import { useAction } from '../../api/use-action.js';
import { plural } from '../../lib/format.js';
import { useWorkspace } from '../../session/workspace.js';
import { Button } from '../../ui/button.js';
import { CodeBlock } from '../../ui/code-block.js';
import { ConfirmButton } from '../../ui/confirm.js';
import { DialogButton } from '../../ui/dialog-button.js';
import { Card, Facts } from '../../ui/page.js';
import { PagedTable } from '../../ui/paged-table.js';
import { EmptyState } from '../../ui/states.js';
import type { Column } from '../../ui/table.js';
import { RelativeTime } from '../../ui/time.js';
import { notify } from '../../ui/toasts.js';
import { MESSAGES, REFRESH_MS, useListFilter } from './model.js';
import type { DeadMessage, MessageCount } from './model.js';

const PAGE_PARAM = 'messages_page';

const countOf = ({ count }: MessageCount): string => plural(count, 'message', 'messages');

export function DeadMessages(): ReactNode {
  const navigate = useNavigate();
  const [topic, linkTo] = useListFilter('topic', PAGE_PARAM);
  const list = usePagedRead<DeadMessage>(MESSAGES, {
    query: { topic },
    pageParam: PAGE_PARAM,
    refreshEveryMs: REFRESH_MS,
  });
  const columns: Column<DeadMessage>[] = [
    {
      title: 'Topic',
      kind: 'text',
      cell: (message) => (
        <Link className="link mono" to={linkTo(message.topic)} title={message.topic}>
          {message.topic}
        </Link>
      ),
    },
    { title: 'Attempts', kind: 'number', cell: ({ attempts }) => attempts },
    { title: 'Error', kind: 'text', share: 2, cell: ({ error }) => error },
    { title: 'Died', cell: ({ died_at }) => <RelativeTime time={died_at} /> },
    { title: 'Actions', kind: 'actions', cell: (message) => <Actions message={message} /> },
  ];
  const description = topic ? (
    <>
      Of <code className="verbatim">{topic}</code>, the latest first
    </>
  ) : (
    'The latest first. Choose a topic to retry or delete all of its messages.'
  );
  const actions = topic && (
    <div className="row">
      {!!list.query.data?.total_count && <TopicActions topic={topic} />}
      <Button onClick={() => void navigate(linkTo(''))}>All topics</Button>
    </div>
  );
  return (
    <Card title="Dead messages" description={description} actions={actions}>
      <PagedTable
        label="Dead messages"
        {...list}
        columns={columns}
        rowKey={({ id }) => id}
        empty={<EmptyState icon={CircleCheck} title="No message is dead" />}
      />
    </Card>
  );
}

function TopicActions({ topic }: { topic: string }): ReactNode {
  const { api } = useWorkspace();
  const query = { topic };
  const retry = useAction(async () => {
    const retried = await api<MessageCount>(`${MESSAGES}/retry`, { method: 'POST', query });
    return `${countOf(retried)} queued again`;
  });
  return (
    <>
      <Button icon={RotateCw} pending={retry.pending} onClick={() => retry.run()}>
        Retry all
      </Button>
      <ConfirmButton
        icon={Trash2}
        action="Delete all"
        consequence={
          <>
            No dead message of <code className="verbatim">{topic}</code> is ever handled. This
            cannot be undone.
          </>
        }
        perform={() => api<MessageCount>(MESSAGES, { method: 'DELETE', query })}
        onDone={(deleted) => notify(`${countOf(deleted)} deleted`)}
      />
    </>
  );
}

function Actions({ message: { id, topic, group, error } }: { message: DeadMessage }): ReactNode {
  const { api } = useWorkspace();
  const retry = useAction(async () => {
    await api(`${MESSAGES}/${id}/retry`, { method: 'POST' });
    return 'Message queued again';
  });
  return (
    <>
      <Button variant="ghost" icon={RotateCw} pending={retry.pending} onClick={() => retry.run()}>
        Retry
      </Button>
      <DialogButton title="Message details" icon={Info}>
        {() => (
          <>
            <Facts
              facts={[
                ['ID', id],
                ['Topic', topic],
                ['Group', group ?? 'None'],
              ]}
            />
            <h3>Last error</h3>
            <CodeBlock label="error" text={error} />
          </>
        )}
      </DialogButton>
      <ConfirmButton
        icon={Trash2}
        iconLabel="Delete message"
        action="Delete message"
        consequence="It is never handled. This cannot be undone."
        perform={() => api(`${MESSAGES}/${id}`, { method: 'DELETE' })}
        doneMessage="Message deleted"
      />
    </>
  );
}
