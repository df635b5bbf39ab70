import { Search } from 'lucide-react';
import type { ReactNode } from 'react';
import type { ContentType } from '../../api/types.js';
import { humanize } from '../../lib/format.js';
import { useWorkspace } from '../../session/workspace.js';
import { SearchForm } from '../../ui/search-form.js';
import { titleField } from './model.js';
import type { EntryFilter } from './use-entries.js';

interface EntryFiltersProps {
  readonly type: ContentType;
  readonly filter: EntryFilter;
  readonly onChange: (filter: EntryFilter) => void;
}

export function EntryFilters({ type, filter, onChange }: EntryFiltersProps): ReactNode {
  const seesDrafts = useWorkspace().can('editor') && type.with_draft_publish;
  const field = titleField(type);
  const label = field && `Exact ${humanize(field.name).toLowerCase()}`;
  return (
    <div className="entry-filters">
      {seesDrafts && (
        <div className="segments" role="group" aria-label="Status">
          {[false, true].map((drafts) => (
            <button
              key={String(drafts)}
              type="button"
              aria-pressed={drafts === filter.drafts}
              onClick={() => onChange({ ...filter, drafts })}
            >
              {drafts ? 'Drafts' : 'Published'}
            </button>
          ))}
        </div>
      )}
      {label && (
        <SearchForm
          label={label}
          placeholder={label}
          button="Find"
          icon={Search}
          current={filter.title}
          onSearch={(title) => onChange({ ...filter, title })}
        />
      )}
    </div>
  );
}
