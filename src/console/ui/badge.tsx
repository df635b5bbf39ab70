import './tones.css';
import type { ReactNode } from 'react';

export type Tone = 'neutral' | 'info' | 'success' | 'warning' | 'danger';

export function Badge(props: { tone?: Tone; children: ReactNode }): ReactNode {
  return <span className={`badge tone-${props.tone ?? 'neutral'}`}>{props.children}</span>;
}
