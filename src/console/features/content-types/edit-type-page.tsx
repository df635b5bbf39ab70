import { FileText, Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { useNavigate, useParams } from 'react-router';
import { route } from '../../api/client.js';
import { ifMatch } from '../../api/http.js';
import { useContentTypes } from '../../api/queries.js';
import type { ContentType } from '../../api/types.js';
import { NotFoundPage } from '../../app/dead-ends.js';
import { PATHS } from '../../app/paths.js';
import { useWorkspace } from '../../session/workspace.js';
import { LinkButton } from '../../ui/button.js';
import { ConfirmButton } from '../../ui/confirm.js';
import { Page } from '../../ui/page.js';
import { PendingPage } from '../../ui/pending-page.js';
import { entriesPage, typeLabel } from '../entries/model.js';
import { TypeForm, TYPES_TRAIL } from './type-form.js';

export default function EditTypePage(): ReactNode {
  const { type: name = '' } = useParams();
  const types = useContentTypes();
  if (!types.data) return <PendingPage title={name} query={types} />;
  const type = types.data.find((each) => each.name === name);
  if (!type) return <NotFoundPage />;
  return (
    <Page title={typeLabel(type)} trail={TYPES_TRAIL} actions={<TypeActions type={type} />} narrow>
      <TypeForm kind="type" existing={type} />
    </Page>
  );
}

function TypeActions({ type: { name, version = 0 } }: { type: ContentType }): ReactNode {
  const { api } = useWorkspace();
  const navigate = useNavigate();
  return (
    <>
      <LinkButton icon={FileText} to={entriesPage(name)}>
        View entries
      </LinkButton>
      <ConfirmButton
        icon={Trash2}
        action="Delete content type"
        consequence="Its routes stop answering. A type that still has entries, even in the bin, cannot be deleted."
        perform={() =>
          api(route`/schemas/${name}`, { method: 'DELETE', headers: ifMatch(version) })
        }
        doneMessage="Content type deleted"
        leave={() => navigate(PATHS.contentTypes, { replace: true })}
      />
    </>
  );
}
