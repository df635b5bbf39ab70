import { Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { useContentTypes } from '../../api/queries.js';
import type { ContentType } from '../../api/types.js';
import { PATHS } from '../../app/paths.js';
import { LinkButton } from '../../ui/button.js';
import { Card, Page } from '../../ui/page.js';
import { Loaded } from '../../ui/states.js';
import { Table, type Column } from '../../ui/table.js';
import { typeLabel } from '../entries/model.js';
import { NoTypes } from './no-types.js';

const onOrOff = (on?: boolean): ReactNode => (on ? 'On' : <span className="muted">Off</span>);

const COLUMNS: Column<ContentType>[] = [
  {
    title: 'Name',
    kind: 'text',
    cell: (type) => (
      <Link className="link" to={`${PATHS.contentTypes}/${type.name}/edit`}>
        {typeLabel(type)}
      </Link>
    ),
  },
  { title: 'API name', kind: 'text', cell: ({ name }) => <code>{name}</code> },
  {
    title: 'Fields',
    kind: 'text',
    cell: ({ fields }) => (
      <span className="muted">{fields.map(({ name }) => name).join(', ')}</span>
    ),
  },
  { title: 'Drafts', cell: (type) => onOrOff(type.with_draft_publish) },
  { title: 'Soft delete', cell: (type) => onOrOff(type.with_soft_delete) },
  { title: 'Public', cell: (type) => onOrOff(type.public_read) },
];

export default function ContentTypesPage(): ReactNode {
  return (
    <Page
      title="Content types"
      trail={['Content']}
      description="The shapes that entries take, in the console and on the Content API."
      actions={
        <LinkButton variant="primary" icon={Plus} to={`${PATHS.contentTypes}/new`}>
          New content type
        </LinkButton>
      }
    >
      <Card>
        <Loaded query={useContentTypes()}>
          {(types) =>
            types.length === 0 ? (
              <NoTypes />
            ) : (
              <Table
                label="Content types"
                columns={COLUMNS}
                rows={types}
                rowKey={({ name }) => name}
              />
            )
          }
        </Loaded>
      </Card>
    </Page>
  );
}
