import { Plus, Puzzle } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { useComponents } from '../../api/queries.js';
import type { Component } from '../../api/types.js';
import { PATHS } from '../../app/paths.js';
import { LinkButton } from '../../ui/button.js';
import { Card, Page } from '../../ui/page.js';
import { EmptyState, Loaded } from '../../ui/states.js';
import { Table, type Column } from '../../ui/table.js';
import { typeLabel } from '../entries/model.js';

const names = (all: readonly string[]): ReactNode => (
  <span className="muted">{all.join(', ') || '–'}</span>
);

const COLUMNS: Column<Component>[] = [
  {
    title: 'Name',
    kind: 'text',
    cell: (component) => (
      <Link className="link" to={`${PATHS.components}/${component.name}/edit`}>
        {typeLabel(component)}
      </Link>
    ),
  },
  { title: 'API name', kind: 'text', cell: ({ name }) => <code>{name}</code> },
  { title: 'Fields', kind: 'text', cell: ({ fields }) => names(fields.map(({ name }) => name)) },
  {
    title: 'Used by',
    kind: 'text',
    cell: ({ used_by = {} }) => names(Object.values<readonly string[]>(used_by).flat()),
  },
];

export default function ComponentsPage(): ReactNode {
  return (
    <Page
      title="Components"
      trail={['Content']}
      description="Groups of fields that content types share, and the blocks that pages are built from."
      actions={
        <LinkButton variant="primary" icon={Plus} to={`${PATHS.components}/new`}>
          New component
        </LinkButton>
      }
    >
      <Card>
        <Loaded query={useComponents()}>
          {(components) =>
            components.length === 0 ? (
              <EmptyState icon={Puzzle} title="No components yet">
                Make one, such as a quote or a gallery. Then give a content type a Component or
                Blocks field.
              </EmptyState>
            ) : (
              <Table
                label="Components"
                columns={COLUMNS}
                rows={components}
                rowKey={({ name }) => name}
              />
            )
          }
        </Loaded>
      </Card>
    </Page>
  );
}
