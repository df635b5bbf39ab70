import './tones.css';
import { CircleAlert, Info, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';

const ICONS = { info: Info, warning: TriangleAlert, danger: CircleAlert };

interface CalloutProps {
  readonly tone: keyof typeof ICONS;
  readonly title: string;
  readonly action?: ReactNode;
  readonly children?: ReactNode;
}

export function Callout({ tone, title, action, children }: CalloutProps): ReactNode {
  const Icon = ICONS[tone];
  return (
    <div className={`callout tone-${tone}`} role={tone === 'danger' ? 'alert' : 'status'}>
      <Icon />
      <div className="callout-text">
        <strong>{title}</strong>
        {children && <p>{children}</p>}
      </div>
      {action}
    </div>
  );
}
