import type { ReactNode } from 'react';
import type { ContentType } from '../../../api/types.js';
import { withFilter } from './conditions.js';
import { EntrySearch } from './entry-search.js';
import { FilterBuilder } from './filter-builder.js';
import { FilterChip } from './filter-chip.js';
import { STATUS_TABS, useStatusTabs, type ListView } from './list-view.js';

interface EntryFiltersProps {
  readonly type: ContentType;
  readonly view: ListView;
  readonly onChange: (change: Partial<ListView>) => void;
}

export function EntryFilters({ type, view, onChange }: EntryFiltersProps): ReactNode {
  const tabs = useStatusTabs(type);
  const { filters } = view;
  return (
    <>
      <div className="entry-filters">
        {tabs.length > 1 && (
          <div className="segments" role="group" aria-label="Status">
            {tabs.map((tab) => (
              <button
                key={tab}
                type="button"
                aria-pressed={tab === view.tab}
                onClick={() => onChange({ tab })}
              >
                {STATUS_TABS[tab]}
              </button>
            ))}
          </div>
        )}
        <EntrySearch current={view.search} onSearch={(search) => onChange({ search })} />
        <FilterBuilder
          type={type}
          onAdd={(added) => onChange({ filters: withFilter(filters, added) })}
        />
      </div>
      {filters.length > 0 && (
        <div className="row" role="group" aria-label="Filters">
          {filters.map((filter, at) => (
            <FilterChip
              key={at}
              type={type}
              filter={filter}
              isAlternative={filters
                .slice(0, at)
                .some(
                  ({ field, operator }) => field === filter.field && operator === filter.operator,
                )}
              onRemove={() => onChange({ filters: filters.toSpliced(at, 1) })}
            />
          ))}
        </div>
      )}
    </>
  );
}
