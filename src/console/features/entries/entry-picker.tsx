import { Check, FileText } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { ContentType } from '../../api/types.js';
import { Button } from '../../ui/button.js';
import { Dialog } from '../../ui/dialog.js';
import { Card } from '../../ui/page.js';
import { Pager } from '../../ui/pager.js';
import { EmptyState, Loaded } from '../../ui/states.js';
import { EntryFilters } from './entry-filters.js';
import { entryTitle } from './model.js';
import { useEntries } from './use-entries.js';

interface EntryPickerProps {
  readonly type: ContentType;
  readonly title: string;
  readonly chosen: readonly string[];
  readonly onToggle: (id: string) => void;
  readonly onClose: () => void;
}

export function EntryPicker({
  type,
  title,
  chosen,
  onToggle,
  onClose,
}: EntryPickerProps): ReactNode {
  const [{ offset, filter }, show] = useState({ offset: 0, filter: { drafts: false, title: '' } });
  const paging = { limit: 10, offset, goTo: (to: number) => show({ offset: to, filter }) };
  const entries = useEntries(type, paging, filter);
  return (
    <Dialog title={title} onClose={onClose}>
      <EntryFilters
        type={type}
        filter={filter}
        onChange={(next) => show({ offset: 0, filter: next })}
      />
      <Card>
        <Loaded query={entries}>
          {({ data, total_count }) =>
            total_count === 0 ? (
              <EmptyState icon={FileText} title="No entries to choose from" />
            ) : (
              <>
                {data.map((entry) => (
                  <button
                    key={entry.id}
                    type="button"
                    className="pick"
                    aria-pressed={chosen.includes(entry.id)}
                    onClick={() => onToggle(entry.id)}
                  >
                    <span className="truncate">{entryTitle(type, entry)}</span>
                    {chosen.includes(entry.id) && <Check />}
                  </button>
                ))}
                <Pager paging={paging} shown={data.length} total={total_count} />
              </>
            )
          }
        </Loaded>
      </Card>
      <div className="dialog-actions">
        <Button onClick={onClose}>Done</Button>
      </div>
    </Dialog>
  );
}
