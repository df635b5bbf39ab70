import { Search } from 'lucide-react';
import type { ReactNode } from 'react';
import { SearchForm } from '../../../ui/search-form.js';

export function EntrySearch(props: {
  current: string;
  onSearch: (text: string) => void;
}): ReactNode {
  return (
    <SearchForm
      label="Search entries"
      placeholder="Words, or an ID"
      button="Search"
      icon={Search}
      {...props}
    />
  );
}
