import { Download, Upload } from 'lucide-react';
import type { ReactNode } from 'react';
import { blobVia, saveBlob } from '../../api/transfers.js';
import type { ContentType } from '../../api/types.js';
import { useAction } from '../../api/use-action.js';
import { useRights } from '../../session/rights.js';
import { useWorkspace } from '../../session/workspace.js';
import { Button, LinkButton } from '../../ui/button.js';
import { DialogButton } from '../../ui/dialog-button.js';
import type { ListView } from '../entries/listing/list-view.js';
import { criteriaOf } from '../entries/listing/use-entries.js';
import { inLocale } from '../entries/locales.js';
import { entriesPage, entriesRoute } from '../entries/model.js';

interface ListProps {
  readonly type: ContentType;
  readonly view: ListView;
}

/** Export and Import, above a type's entries. */
export function SpreadsheetActions({ type, view }: ListProps): ReactNode {
  const { may } = useRights(type.name);
  if (type.single || view.tab === 'deleted') return null;
  return (
    <>
      <DialogButton title="Export entries" icon={Download}>
        {(close) => (
          <div className="form">
            <p>
              The file has every entry that the list shows, on all its pages. You can edit it and
              import it again.
            </p>
            <div className="form-actions">
              <ExportButton {...{ type, view, close }} format="csv" label="Download CSV" />
              <ExportButton {...{ type, view, close }} format="xlsx" label="Download for Excel" />
            </div>
          </div>
        )}
      </DialogButton>
      {(may('create') || may('update')) && (
        <LinkButton icon={Upload} to={inLocale(`${entriesPage(type.name)}/import`, view.locale)}>
          Import
        </LinkButton>
      )}
    </>
  );
}

function ExportButton(
  props: ListProps & { format: string; label: string; close: () => void },
): ReactNode {
  const { type, view, format, label, close } = props;
  const { api } = useWorkspace();
  const download = useAction(
    async () => {
      const query = { ...criteriaOf(type, view), sort: view.sort || undefined, format };
      const bytes = await api<Blob>(`${entriesRoute(type.name)}/export`, { query, via: blobVia });
      saveBlob(bytes, `${type.name}.${format}`);
    },
    { onDone: close },
  );
  return (
    <Button icon={Download} pending={download.pending} onClick={() => download.run()}>
      {label}
    </Button>
  );
}
