import { Search } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link, useNavigate } from 'react-router';
import { useCallers, usePagedRead } from '../../api/queries.js';
import { formatCount } from '../../lib/format.js';
import { Caller } from '../../ui/caller.js';
import { Callout } from '../../ui/callout.js';
import { Card } from '../../ui/page.js';
import { PagedTable } from '../../ui/paged-table.js';
import { SearchForm } from '../../ui/search-form.js';
import type { Column } from '../../ui/table.js';
import { StatusBadge } from '../../ui/status-badge.js';
import { RelativeTime } from '../../ui/time.js';
import { FirstKey } from './first-key.js';
import { KeyState } from './key-badges.js';
import { REFRESH_MS, type KeyRow } from './model.js';
import { useSelectedKey } from './use-selected-key.js';

export function KeyList({ incomplete }: { incomplete: boolean }): ReactNode {
  const navigate = useNavigate();
  const { linkTo } = useSelectedKey();
  const callers = useCallers();
  const list = usePagedRead<KeyRow>('/idempotency', { refreshEveryMs: REFRESH_MS });

  const columns: Column<KeyRow>[] = [
    {
      title: 'Key',
      share: 1.4,
      kind: 'text',
      cell: (row) => (
        <Link className="link mono" to={linkTo(row)} title={row.key}>
          <bdi>{row.key}</bdi>
        </Link>
      ),
    },
    {
      title: 'User',
      kind: 'text',
      cell: (row) => <Caller id={row.user_id} name={callers.get(row.user_id)} />,
    },
    { title: 'Method', cell: (row) => <span className="mono muted">{row.method}</span> },
    {
      title: 'Path',
      share: 1.3,
      kind: 'text',
      cell: (row) => (
        <span className="mono" title={row.path}>
          {row.path}
        </span>
      ),
    },
    { title: 'State', cell: (row) => <KeyState row={row} /> },
    { title: 'Status', cell: (row) => <StatusBadge status={row.status_code} /> },
    { title: 'Replays', kind: 'number', cell: (row) => formatCount(row.replay_count) },
    { title: 'Age', cell: (row) => <RelativeTime time={row.created_at} /> },
    { title: 'Expires', cell: (row) => <RelativeTime time={row.expires_at} /> },
  ];
  const lookUp = (key: string): void => {
    if (key) void navigate(linkTo({ key }));
  };
  const lookup = (
    <SearchForm
      label="Key to look up"
      placeholder="Exact key"
      button="Look up"
      icon={Search}
      onSearch={lookUp}
    />
  );
  return (
    <Card title="Stored keys" description="Newest first" actions={lookup}>
      {incomplete && (
        <Callout tone="warning" title="This list is incomplete">
          The store has lost keys, or another instance holds them. Their receipts in the database
          still replay them, and an exact look-up finds them.
        </Callout>
      )}
      <PagedTable
        label="Stored keys"
        {...list}
        columns={columns}
        rowKey={(row) => `${row.user_id} ${row.key}`}
        empty={!incomplete && <FirstKey />}
      />
    </Card>
  );
}
