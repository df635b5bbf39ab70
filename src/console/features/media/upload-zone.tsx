import clsx from 'clsx';
import { RotateCw, Upload as UploadIcon, X } from 'lucide-react';
import { useRef, useState, type DragEvent, type ReactNode } from 'react';
import { MEDIA, useRights } from '../../session/rights.js';
import { Button, IconButton } from '../../ui/button.js';
import { notify } from '../../ui/toasts.js';
import { useUploads } from './upload-queue.js';

/** Takes files that are chosen, or dropped anywhere on its children. */
export function UploadZone({ children }: { children: ReactNode }): ReactNode {
  const { queue } = useUploads();
  const mayPublish = useRights(MEDIA).may('publish');
  const chooser = useRef<HTMLInputElement>(null);
  const [isPublic, setPublic] = useState(false);
  const [isOver, setOver] = useState(false);

  const onDragOver = (event: DragEvent): void => {
    if (!event.dataTransfer.types.includes('Files')) return;
    event.preventDefault();
    setOver(true);
  };
  const onDrop = (event: DragEvent): void => {
    if (!event.dataTransfer.types.includes('Files')) return;
    event.preventDefault();
    setOver(false);
    queue.add(filesIn(event.dataTransfer), isPublic);
  };
  return (
    <div
      className="stack"
      onDragOver={onDragOver}
      onDragLeave={() => setOver(false)}
      onDrop={onDrop}
    >
      <div className={clsx('drop-zone row', isOver && 'drop-zone-over')}>
        <Button variant="primary" icon={UploadIcon} onClick={() => chooser.current?.click()}>
          Upload files
        </Button>
        <span className="muted">or drop them here</span>
        {mayPublish && (
          <label className="choice">
            <input type="checkbox" checked={isPublic} onChange={() => setPublic(!isPublic)} />
            Make new files public
          </label>
        )}
        <input
          ref={chooser}
          type="file"
          multiple
          hidden
          onChange={({ target }) => {
            queue.add([...(target.files ?? [])], isPublic);
            // Or choosing the same file again would be no change.
            target.value = '';
          }}
        />
      </div>
      <UploadList />
      {children}
    </div>
  );
}

function filesIn({ items }: DataTransfer): File[] {
  return [...items].flatMap((item) => {
    const entry = item.webkitGetAsEntry();
    if (!entry?.isDirectory) return item.getAsFile() ?? [];
    notify(`${entry.name} is a folder: drop the files that are in it`, 'error');
    return [];
  });
}

function UploadList(): ReactNode {
  const { uploads, queue } = useUploads();
  if (uploads.length === 0) return null;
  return (
    <ul className="uploads card" aria-label="Uploads">
      {uploads.map(({ id, file: { name }, state, progress, problem }) => (
        <li key={id}>
          <bdi className="truncate">{name}</bdi>
          {problem ? (
            <span className="upload-problem" role="alert">
              {problem}
            </span>
          ) : (
            <progress aria-label={`Uploading ${name}`} value={progress} />
          )}
          {state === 'failed' && (
            <IconButton label={`Retry ${name}`} icon={RotateCw} onClick={() => queue.retry(id)} />
          )}
          <IconButton
            label={`${problem ? 'Dismiss' : 'Cancel'} ${name}`}
            icon={X}
            onClick={() => queue.remove(id)}
          />
        </li>
      ))}
    </ul>
  );
}
