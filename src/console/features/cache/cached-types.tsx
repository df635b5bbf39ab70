import { Eraser, Lock } from 'lucide-react';
import type { ReactNode } from 'react';
import { useContentTypes } from '../../api/queries.js';
import type { ContentType } from '../../api/types.js';
import { useAction } from '../../api/use-action.js';
import { useWorkspace } from '../../session/workspace.js';
import { IconButton } from '../../ui/button.js';
import { Card } from '../../ui/page.js';
import { EmptyState, Loaded } from '../../ui/states.js';
import { Table, type Column } from '../../ui/table.js';
import { typeLabel } from '../entries/model.js';

const COLUMNS: readonly Column<ContentType>[] = [
  { title: 'Type', kind: 'text', cell: typeLabel },
  { title: 'URL', kind: 'text', cell: ({ name }) => <code>/api/v1/content/{name}</code> },
  { title: 'Actions', kind: 'actions', cell: (type) => <FlushType type={type} /> },
];

export function CachedTypes(): ReactNode {
  const types = useContentTypes();
  return (
    <Card title="Public types">
      <Loaded query={types}>
        {(all) => {
          const rows = all.filter((type) => type.public_read);
          return rows.length > 0 ? (
            <Table label="Public types" columns={COLUMNS} rows={rows} rowKey={({ name }) => name} />
          ) : (
            <EmptyState icon={Lock} title="No type is public">
              Only types that can be read with no sign-in are cached.
            </EmptyState>
          );
        }}
      </Loaded>
    </Card>
  );
}

function FlushType({ type }: { type: ContentType }): ReactNode {
  const { api } = useWorkspace();
  const flush = useAction(async () => {
    await api(`/cache/flush/${type.name}`, { method: 'POST', repeatable: true });
    return `${typeLabel(type)} flushed`;
  });
  return (
    <IconButton
      icon={Eraser}
      label={`Flush ${typeLabel(type)}`}
      pending={flush.pending}
      onClick={() => flush.run()}
    />
  );
}
