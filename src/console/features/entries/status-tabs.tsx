import type { ReactNode } from 'react';

export function StatusTabs(props: {
  drafts: boolean;
  onChange: (drafts: boolean) => void;
}): ReactNode {
  return (
    <div className="segments" role="group" aria-label="Status">
      {[false, true].map((drafts) => (
        <button
          key={String(drafts)}
          type="button"
          aria-pressed={drafts === props.drafts}
          onClick={() => props.onChange(drafts)}
        >
          {drafts ? 'Drafts' : 'Published'}
        </button>
      ))}
    </div>
  );
}
