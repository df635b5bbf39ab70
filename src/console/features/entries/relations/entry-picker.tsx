import { Check, FileText } from 'lucide-react';
import type { ReactNode } from 'react';
import type { ContentType } from '../../../api/types.js';
import { usePickerView } from '../../../lib/use-paging.js';
import { Badge } from '../../../ui/badge.js';
import { Button } from '../../../ui/button.js';
import { Dialog } from '../../../ui/dialog.js';
import { Card } from '../../../ui/page.js';
import { Pager } from '../../../ui/pager.js';
import { EmptyState, Loaded } from '../../../ui/states.js';
import { EntrySearch } from '../listing/entry-search.js';
import { EVERYTHING } from '../listing/list-view.js';
import { useEntries } from '../listing/use-entries.js';
import { entryTitle, isHidden } from '../model.js';

const PAGE_SIZE = 10;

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
  const { search, onSearch, paging } = usePickerView(PAGE_SIZE);
  const entries = useEntries(type, paging, { ...EVERYTHING, search });
  return (
    <Dialog title={title} onClose={onClose}>
      <EntrySearch current={search} onSearch={onSearch} />
      <Card>
        <Loaded query={entries}>
          {({ data, total_count }) =>
            total_count === 0 ? (
              <EmptyState
                icon={FileText}
                title={search ? 'No entry matches' : 'No entries to choose from'}
              />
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
                    {isHidden(entry) && <Badge tone="warning">Draft</Badge>}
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
