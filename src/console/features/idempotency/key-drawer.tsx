import { Eraser, SearchX } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link, Navigate, useNavigate } from 'react-router';
import { useCallers, useRead } from '../../api/queries.js';
import type { Page } from '../../api/types.js';
import { PATHS } from '../../app/paths.js';
import { formatCount } from '../../lib/format.js';
import { useWorkspace } from '../../session/workspace.js';
import { Caller } from '../../ui/caller.js';
import { Callout } from '../../ui/callout.js';
import { CodeBlock } from '../../ui/code-block.js';
import { ConfirmButton } from '../../ui/confirm.js';
import { Dialog } from '../../ui/dialog.js';
import { Facts } from '../../ui/page.js';
import { EmptyState, Loaded } from '../../ui/states.js';
import { StatusBadge } from '../../ui/status-badge.js';
import { FullTime } from '../../ui/time.js';
import { KeyState } from './key-badges.js';
import { REFRESH_MS, unquoteKey, type KeyDetail } from './model.js';
import { StoredAnswer } from './stored-answer.js';
import { useSelectedKey, type KeySelection } from './use-selected-key.js';

export function KeyDrawer(): ReactNode {
  const { selected, linkTo } = useSelectedKey();
  const navigate = useNavigate();
  if (!selected) return null;
  const close = (): void => void navigate(linkTo());
  return (
    <Dialog kind="drawer" title="Idempotency key" onClose={close}>
      <CodeBlock label="key" text={selected.key} />
      <p>
        <Link
          className="link"
          to={`${PATHS.captures}?idempotency_key=${encodeURIComponent(selected.key)}`}
        >
          Captured requests with this key
        </Link>
      </p>
      <Holders selected={selected} onCleared={close} />
    </Dialog>
  );
}

function Holders(props: { selected: KeySelection; onCleared: () => void }): ReactNode {
  // The query form reaches every key, including those that a path can't carry.
  const holders = useRead<Page<KeyDetail>>('/idempotency', {
    query: { ...props.selected },
    refreshEveryMs: REFRESH_MS,
  });
  const { linkTo } = useSelectedKey();
  const key = unquoteKey(props.selected.key);
  // The text as typed is tried first, since a key that code gave may have quotes of its own.
  if (holders.data?.data.length === 0 && key !== props.selected.key) {
    return <Navigate to={linkTo({ ...props.selected, key })} replace />;
  }
  return (
    <Loaded query={holders}>
      {({ data }) => (
        <>
          {data.length === 0 && (
            <EmptyState icon={SearchX} title="This key is not stored">
              It was never used in this tenant, has expired, was cleared, or its request failed with
              a 5xx. A request with it will run.
            </EmptyState>
          )}
          {data.length > 1 && (
            <Callout tone="info" title={`${data.length} callers have used this key`}>
              A key is private to its caller, so these are unrelated requests.
            </Callout>
          )}
          {data.map((detail) => (
            <Holder
              key={detail.user_id}
              detail={detail}
              onCleared={data.length === 1 ? props.onCleared : undefined}
            />
          ))}
        </>
      )}
    </Loaded>
  );
}

function Holder({ detail, onCleared }: { detail: KeyDetail; onCleared?: () => void }): ReactNode {
  const { api } = useWorkspace();
  const { key, user_id } = detail;
  const caller = <Caller id={user_id} name={useCallers().get(user_id)} />;
  return (
    <article className="holder stack">
      <Facts
        facts={[
          ['User', caller],
          [
            'Request',
            <code key="request">
              {detail.method} {detail.path}
            </code>,
          ],
          ['State', <KeyState key="state" row={detail} />],
          ['Status', <StatusBadge key="status" status={detail.status_code} />],
          ['Replays', formatCount(detail.replay_count)],
          ['First used', <FullTime key="created" time={detail.created_at} />],
          ['Expires', <FullTime key="expires" time={detail.expires_at} />],
        ]}
      />
      <StoredAnswer detail={detail} />
      <div>
        <ConfirmButton
          icon={Eraser}
          action="Clear key"
          consequence={
            <>
              The next request from {caller} with <code className="verbatim">{key}</code>{' '}
              <strong>will run again</strong>, and repeat whatever the first one did.
              {!detail.completed && ' The first request is still running, and is not stopped.'}
            </>
          }
          perform={() => api('/idempotency', { method: 'DELETE', query: { key, user_id } })}
          doneMessage="Key cleared"
          leave={onCleared}
        />
      </div>
    </article>
  );
}
