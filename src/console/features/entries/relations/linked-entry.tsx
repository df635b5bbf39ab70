import { X } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { hasStatus } from '../../../api/http.js';
import { useRead } from '../../../api/queries.js';
import type { ContentType, Entry } from '../../../api/types.js';
import { IconButton } from '../../../ui/button.js';
import { entryPage, entryRoute, entryTitle, isHidden } from '../model.js';

export type KnownEntry = Pick<Entry, 'id' | 'data'>;

interface LinkedEntryProps {
  readonly type: ContentType;
  readonly id: string;
  /** Saves reading it. */
  readonly known?: KnownEntry;
  readonly onRemove?: () => void;
}

function useEntryName({ type, id, known }: LinkedEntryProps): string {
  const { data, error } = useRead<Entry>(entryRoute(type.name, id), { enabled: !known });
  const entry = known ?? data;
  if (entry) return entryTitle(type, entry) + (isHidden(entry) ? ' (draft)' : '');
  if (hasStatus(error, 404)) return 'A deleted entry';
  return error ? id : '…';
}

export function LinkedEntry(props: LinkedEntryProps): ReactNode {
  const { type, id, onRemove } = props;
  const name = useEntryName(props);
  return (
    <span className="chip">
      <Link className="truncate" to={entryPage(type.name, id)}>
        {name}
      </Link>
      {onRemove && <IconButton label={`Remove ${name}`} icon={X} onClick={onRemove} />}
    </span>
  );
}
