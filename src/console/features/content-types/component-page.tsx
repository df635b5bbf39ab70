import { Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { useNavigate, useParams } from 'react-router';
import { route } from '../../api/client.js';
import { ifMatch } from '../../api/http.js';
import { useComponents } from '../../api/queries.js';
import type { Component } from '../../api/types.js';
import { NotFoundPage } from '../../app/dead-ends.js';
import { PATHS } from '../../app/paths.js';
import { useWorkspace } from '../../session/workspace.js';
import { ConfirmButton } from '../../ui/confirm.js';
import { Page, type Crumb } from '../../ui/page.js';
import { PendingPage } from '../../ui/pending-page.js';
import { typeLabel } from '../entries/model.js';
import { TypeForm } from './type-form.js';

const TRAIL: Crumb[] = ['Content', { label: 'Components', to: PATHS.components }];

/** Builds a new component, or changes the one that the URL names. */
export default function ComponentPage(): ReactNode {
  const { component: name } = useParams();
  const components = useComponents();
  if (!components.data) return <PendingPage title={name ?? 'New component'} query={components} />;
  const existing = components.data.find((each) => each.name === name);
  if (name && !existing) return <NotFoundPage />;
  const users = Object.values<readonly string[]>(existing?.used_by ?? {}).flat();
  return (
    <Page
      title={existing ? typeLabel(existing) : 'New component'}
      trail={TRAIL}
      description={users.length > 0 && `A change also applies to ${users.join(', ')}.`}
      actions={existing && <DeleteButton component={existing} />}
      narrow
    >
      <TypeForm kind="component" existing={existing} />
    </Page>
  );
}

function DeleteButton({ component: { name, version = 0 } }: { component: Component }): ReactNode {
  const { api } = useWorkspace();
  const navigate = useNavigate();
  return (
    <ConfirmButton
      icon={Trash2}
      action="Delete component"
      consequence="A component that a content type or another component uses cannot be deleted."
      perform={() =>
        api(route`/components/${name}`, { method: 'DELETE', headers: ifMatch(version) })
      }
      doneMessage="Component deleted"
      leave={() => navigate(PATHS.components, { replace: true })}
    />
  );
}
