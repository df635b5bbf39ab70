import { ImagePlus, X } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { route } from '../../api/client.js';
import { describeError, hasStatus } from '../../api/http.js';
import { useRead } from '../../api/queries.js';
import { Button, IconButton } from '../../ui/button.js';
import { Dialog } from '../../ui/dialog.js';
import { FileSummary, Library } from './library.js';
import { PAGE_SIZE, type MediaFile } from './model.js';

export interface MediaPickerProps {
  /** The field's name, for its buttons and its dialog. */
  readonly label: string;
  /** A file's id, or empty for none. */
  readonly value: string;
  readonly onChange: (id: string) => void;
  readonly disabled?: boolean;
}

export function MediaPicker({ label, value, onChange, disabled }: MediaPickerProps): ReactNode {
  const [isChoosing, setChoosing] = useState(false);
  const choose = ({ id }: MediaFile): void => {
    onChange(id);
    setChoosing(false);
  };
  return (
    <div className="media-picker">
      {value ? <Chosen id={value} /> : <span className="muted">No file</span>}
      {!disabled && (
        <div className="row">
          <Button
            icon={ImagePlus}
            aria-label={`Choose ${label}`}
            aria-haspopup="dialog"
            onClick={() => setChoosing(true)}
          >
            Choose
          </Button>
          {value && <IconButton label={`Remove ${label}`} icon={X} onClick={() => onChange('')} />}
        </div>
      )}
      {isChoosing && (
        <Dialog kind="wide" title={`Choose ${label}`} onClose={() => setChoosing(false)}>
          <Chooser onChoose={choose} />
        </Dialog>
      )}
    </div>
  );
}

function Chosen({ id }: { id: string }): ReactNode {
  const { data: file, error } = useRead<MediaFile>(route`/media/${id}`);
  if (hasStatus(error, 404)) return <span className="muted">This file is no longer there.</span>;
  if (file) return <FileSummary file={file} />;
  return <span className="muted">{error ? describeError(error) : 'Loading…'}</span>;
}

/** Its search and its page stay out of the URL, which is the entry's. */
function Chooser({ onChoose }: { onChoose: (file: MediaFile) => void }): ReactNode {
  const [{ search, page }, setView] = useState({ search: '', page: 0 });
  const goTo = (offset: number): void => setView({ search, page: Math.floor(offset / PAGE_SIZE) });
  return (
    <Library
      search={search}
      onSearch={(text) => setView({ search: text, page: 0 })}
      paging={{ limit: PAGE_SIZE, offset: page * PAGE_SIZE, goTo }}
      onChoose={onChoose}
    />
  );
}
