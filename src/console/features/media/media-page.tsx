import { useState, type ReactNode } from 'react';
import { useSearchParams } from 'react-router';
import { usePaging } from '../../lib/use-paging.js';
import { Dialog } from '../../ui/dialog.js';
import { Page } from '../../ui/page.js';
import { FileDetails } from './file-details.js';
import { Library } from './library.js';
import { PAGE_SIZE, type MediaFile } from './model.js';

export default function MediaPage(): ReactNode {
  const [params, setParams] = useSearchParams();
  const [opened, setOpened] = useState<MediaFile>();
  const close = (): void => setOpened(undefined);
  return (
    <Page title="Media" trail={['Content']} description="Pictures and other files for entries.">
      <Library
        search={params.get('q') ?? ''}
        onSearch={(q) => setParams(q ? { q } : {})}
        paging={usePaging(PAGE_SIZE)}
        onChoose={setOpened}
        opensDialog
      />
      {opened && (
        <Dialog kind="drawer" title={opened.filename} onClose={close}>
          <FileDetails file={opened} onClose={close} />
        </Dialog>
      )}
    </Page>
  );
}
