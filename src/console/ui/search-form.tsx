import type { LucideIcon } from 'lucide-react';
import { useState, type ReactNode, type SyntheticEvent } from 'react';
import { Button } from './button.js';

interface SearchFormProps {
  readonly label: string;
  readonly placeholder: string;
  readonly button: string;
  readonly icon: LucideIcon;
  /** The search in force, where the URL holds one. */
  readonly current?: string;
  readonly onSearch: (text: string) => void;
}

export function SearchForm(props: SearchFormProps): ReactNode {
  const { label, placeholder, button, icon, current = '', onSearch } = props;
  const [typed, setTyped] = useState({ over: current, text: current });
  if (typed.over !== current) setTyped({ over: current, text: current });

  const search = (event: SyntheticEvent): void => {
    event.preventDefault();
    // In a dialog, React would pass the event on to the form that opened it.
    event.stopPropagation();
    onSearch(typed.text.trim());
  };
  return (
    <form className="search-form" role="search" onSubmit={search}>
      <input
        className="input"
        aria-label={label}
        placeholder={placeholder}
        spellCheck={false}
        autoCapitalize="none"
        value={typed.text}
        onChange={({ target }) => setTyped({ over: current, text: target.value })}
      />
      <Button type="submit" icon={icon}>
        {button}
      </Button>
    </form>
  );
}
