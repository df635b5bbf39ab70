import './media.css';
import { File, FileAudio, FileImage, FileText, FileVideo, type LucideIcon } from 'lucide-react';
import { useEffect, useEffectEvent, useState, type ReactNode } from 'react';
import { useWorkspace } from '../../session/workspace.js';
import type { MediaFile } from './model.js';
import { readBytes } from './transfers.js';

const ICONS: Partial<Record<string, LucideIcon>> = {
  image: FileImage,
  audio: FileAudio,
  video: FileVideo,
  text: FileText,
};

/** The picture, or the icon of its kind while there is none to show. Its name stands beside it. */
export function Thumbnail({ file }: { file: MediaFile }): ReactNode {
  const { api } = useWorkspace();
  const [shown, setShown] = useState<{ id: string; url: string }>();
  const read = useEffectEvent(() => readBytes(api, file, 'medium'));
  const { id, has_sizes: hasSizes } = file;

  useEffect(() => {
    if (!hasSizes) return undefined;
    let isWanted = true;
    const url = read().then((blob) => URL.createObjectURL(blob));
    url.then((made) => isWanted && setShown({ id, url: made })).catch(() => undefined);
    return () => {
      isWanted = false;
      url.then((made) => URL.revokeObjectURL(made)).catch(() => undefined);
    };
  }, [id, hasSizes]);

  const Icon = ICONS[file.content_type.split('/')[0] ?? ''] ?? File;
  return (
    <span className="thumbnail">
      {shown?.id === id ? <img src={shown.url} alt="" draggable={false} /> : <Icon />}
    </span>
  );
}
