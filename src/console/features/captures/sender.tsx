import type { ReactNode } from 'react';
import { Caller } from '../../ui/caller.js';

export function Sender(props: {
  id: string | null;
  callers: ReadonlyMap<string, string>;
}): ReactNode {
  const { id, callers } = props;
  return id ? <Caller id={id} name={callers.get(id)} /> : <span className="muted">No sign-in</span>;
}
