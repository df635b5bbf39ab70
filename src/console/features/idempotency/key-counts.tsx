import type { ReactNode } from 'react';
import { formatCount } from '../../lib/format.js';
import type { Stats } from './model.js';

const COUNTS = [
  ['total', 'Total keys'],
  ['completed', 'Completed'],
  ['in_flight', 'In flight'],
] as const;

export function KeyCounts({ stats }: { stats: Stats }): ReactNode {
  return (
    <dl className="card counts">
      {COUNTS.map(([name, label]) => (
        <div key={name}>
          <dt>{label}</dt>
          <dd>{formatCount(stats[name])}</dd>
        </div>
      ))}
    </dl>
  );
}
