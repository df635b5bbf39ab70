import { useSyncExternalStore } from 'react';

const listeners = new Set<() => void>();
setInterval(() => listeners.forEach((listener) => listener()), 1000);

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

/** The time, to the next second. One timer serves every component. */
export const useNow = (): number =>
  useSyncExternalStore(subscribe, () => Math.ceil(Date.now() / 1000) * 1000);
