import './code-block.css';
import { Copy } from 'lucide-react';
import type { ReactNode } from 'react';
import { copyText } from '../lib/clipboard.js';
import { IconButton } from './button.js';
import { notify } from './toasts.js';

/** Copies `text` and says whether that worked. */
export async function copyAndTell(text: string, button: HTMLElement): Promise<void> {
  if (await copyText(text, button)) notify('Copied');
  else notify('The browser refused to copy. Select the text instead.', 'error');
}

interface CodeBlockProps {
  readonly label: string;
  readonly text: string;
  /** What the button copies, where `text` is only a view of it. */
  readonly original?: string;
}

export function CodeBlock({ label, text, original = text }: CodeBlockProps): ReactNode {
  return (
    <div className="code-block">
      <pre role="group" aria-label={label} tabIndex={0} className="verbatim">
        {text}
      </pre>
      <IconButton
        label={`Copy ${label}`}
        icon={Copy}
        onClick={(event) => void copyAndTell(original, event.currentTarget)}
      />
    </div>
  );
}
