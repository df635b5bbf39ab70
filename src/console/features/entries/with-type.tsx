import type { ReactNode } from 'react';
import { useParams } from 'react-router';
import { useContentTypes } from '../../api/queries.js';
import type { ContentType } from '../../api/types.js';
import { NotFoundPage } from '../../app/dead-ends.js';
import { useWorkspace } from '../../session/workspace.js';
import { PendingPage } from '../../ui/pending-page.js';

/** Loads the content type that the URL names, with the fields that this user may see. */
export function WithType({ children }: { children: (type: ContentType) => ReactNode }): ReactNode {
  const params = useParams();
  const types = useContentTypes();
  const seesPrivate = useWorkspace().can('editor');
  if (!types.data) return <PendingPage title={params.type ?? ''} query={types} />;
  const type = types.data.find(({ name }) => name === params.type);
  if (!type) return <NotFoundPage />;
  return children(
    seesPrivate ? type : { ...type, fields: type.fields.filter((field) => !field.private) },
  );
}
