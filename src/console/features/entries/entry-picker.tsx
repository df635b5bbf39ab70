import { Check, FileText } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { ContentType } from '../../api/types.js';
import { Button } from '../../ui/button.js';
import { Dialog } from '../../ui/dialog.js';
import { Card } from '../../ui/page.js';
import { Pager } from '../../ui/pager.js';
import { EmptyState, Loaded } from '../../ui/states.js';
import { entryTitle } from './model.js';
import { StatusTabs } from './status-tabs.js';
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
  const [{ offset, drafts }, show] = useState({ offset: 0, drafts: false });
  const paging = { limit: 10, offset, goTo: (to: number) => show({ offset: to, drafts }) };
  const entries = useEntries(type.name, paging, drafts);
  return (
    <Dialog title={title} onClose={onClose}>
      {type.with_draft_publish && (
        <StatusTabs drafts={drafts} onChange={(on) => show({ offset: 0, drafts: on })} />
      )}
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
