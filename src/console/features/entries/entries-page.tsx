import './entries.css';
import { FileText } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { route } from '../../api/client.js';
import { useContentTypes, useRead } from '../../api/queries.js';
import type { ContentType } from '../../api/types.js';
import { plural } from '../../lib/format.js';
import { useRights } from '../../session/rights.js';
import { Card, Page } from '../../ui/page.js';
import { Loaded } from '../../ui/states.js';
import { NoTypes } from '../content-types/no-types.js';
import { entriesPage, typeLabel } from './model.js';

export default function EntriesPage(): ReactNode {
  return (
    <Page title="Entries" trail={['Content']} description="Choose a content type.">
      <Loaded query={useContentTypes()}>
        {(types) =>
          types.length === 0 ? (
            <Card>
              <NoTypes />
            </Card>
          ) : (
            <ul className="type-tiles">
              {types.map((type) => (
                <TypeTile key={type.name} type={type} />
              ))}
            </ul>
          )
        }
      </Loaded>
    </Page>
  );
}

function TypeTile({ type }: { type: ContentType }): ReactNode {
  const enabled = useRights(type.name).may('read');
  const { data } = useRead<{ rows: number }>(route`/schemas/${type.name}/stats`, { enabled });
  return (
    <li>
      <Link className="card" to={entriesPage(type.name)}>
        <span className="empty-icon">
          <FileText />
        </span>
        <strong className="truncate">{typeLabel(type)}</strong>
        {enabled && (
          <span className="muted">{data ? plural(data.rows, 'entry', 'entries') : '…'}</span>
        )}
      </Link>
    </li>
  );
}
