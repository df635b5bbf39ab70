import type { ReactNode } from 'react';
import { useParams } from 'react-router';
import { useContentTypes } from '../../api/queries.js';
import type { ContentType } from '../../api/types.js';
import { NotFoundPage } from '../../app/dead-ends.js';
import { PendingPage } from '../../ui/pending-page.js';

/** Loads the content type that the URL names. */
export function WithType({ children }: { children: (type: ContentType) => ReactNode }): ReactNode {
  const params = useParams();
  const types = useContentTypes();
  if (!types.data) return <PendingPage title={params.type ?? ''} query={types} />;
  const type = types.data.find(({ name }) => name === params.type);
  return type ? children(type) : <NotFoundPage />;
}
