import type { ReactNode } from 'react';
import { formatDateTime, formatRelative } from '../lib/format.js';
import { useNow } from '../lib/use-now.js';

export function RelativeTime({ time }: { time: string }): ReactNode {
  const now = useNow();
  return (
    <time className="muted" dateTime={time} title={formatDateTime(time)}>
      {formatRelative(time, now)}
    </time>
  );
}

export function FullTime({ time }: { time: string }): ReactNode {
  return (
    <>
      {formatDateTime(time)} · <RelativeTime time={time} />
    </>
  );
}
