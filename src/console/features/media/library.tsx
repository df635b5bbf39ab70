import { Images, Search } from 'lucide-react';
import type { ReactNode } from 'react';
import { useRead } from '../../api/queries.js';
import type { Page } from '../../api/types.js';
import type { Paging } from '../../lib/use-paging.js';
import { MEDIA, useRights } from '../../session/rights.js';
import { Badge } from '../../ui/badge.js';
import { Pager } from '../../ui/pager.js';
import { SearchForm } from '../../ui/search-form.js';
import { EmptyState, Loaded } from '../../ui/states.js';
import { isAccepted, summaryOf, type MediaFile } from './model.js';
import { Thumbnail } from './thumbnail.js';
import { UploadZone } from './upload-zone.js';

interface LibraryProps {
  readonly search: string;
  readonly onSearch: (text: string) => void;
  readonly paging: Paging;
  readonly onChoose: (file: MediaFile) => void;
  /** The media types that can be chosen. By default, all. */
  readonly accept?: readonly string[];
  /** Whether choosing a file opens a dialog. */
  readonly opensDialog?: boolean;
}

/** The tenant's files as a grid, and for editors the way to add to them. */
export function Library(props: LibraryProps): ReactNode {
  const { search, onSearch, paging, onChoose, accept, opensDialog } = props;
  const { limit, offset } = paging;
  const query = useRead<Page<MediaFile>>('/media', {
    query: { q: search || undefined, limit, offset },
    paged: true,
  });

  const grid = ({ data: files, total_count: total }: Page<MediaFile>): ReactNode =>
    total === 0 ? (
      <EmptyState icon={Images} title={search ? 'No file matches' : 'No files yet'} />
    ) : (
      <>
        <ul className="media-grid" aria-label="Files">
          {files.map((file) => (
            <li key={file.id}>
              <button
                type="button"
                title={file.filename}
                disabled={!isAccepted(file, accept)}
                aria-haspopup={opensDialog ? 'dialog' : undefined}
                onClick={() => onChoose(file)}
              >
                <FileSummary file={file} />
              </button>
            </li>
          ))}
        </ul>
        <Pager paging={paging} shown={files.length} total={total} />
      </>
    );
  const content = (
    <div className="card">
      <div className="media-search">
        <SearchForm
          label="Search files"
          placeholder="Name or alt text"
          button="Search"
          icon={Search}
          current={search}
          onSearch={onSearch}
        />
      </div>
      <Loaded query={query}>{grid}</Loaded>
    </div>
  );
  return useRights(MEDIA).may('create') ? <UploadZone>{content}</UploadZone> : content;
}

export function FileSummary({ file }: { file: MediaFile }): ReactNode {
  return (
    <>
      <Thumbnail file={file} />
      <span className="media-caption">
        <bdi className="truncate">{file.filename}</bdi>
        <small className="muted">{summaryOf(file)}</small>
        {file.public ? <Badge tone="info">Public</Badge> : <Badge>Private</Badge>}
      </span>
    </>
  );
}
