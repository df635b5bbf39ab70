import { useCallback, useEffect, useEffectEvent, useRef } from 'react';
import { useNavigate, type NavigateOptions } from 'react-router';

/** Makes the browser ask before the tab is closed or reloaded, whenever `wouldLose` holds. */
export function warnBeforeUnload(wouldLose: () => boolean): () => void {
  const listener = (event: Event): void => {
    if (wouldLose()) event.preventDefault();
  };
  addEventListener('beforeunload', listener);
  return () => removeEventListener('beforeunload', listener);
}

export function useUnloadWarning(wouldLose: () => boolean): void {
  const check = useEffectEvent(wouldLose);
  useEffect(() => warnBeforeUnload(() => check()), []);
}

/** For work that may end after the user has gone to another page. */
export function useIsMounted(): () => boolean {
  const mounted = useRef(false);
  useEffect(() => {
    mounted.current = true;
    return () => void (mounted.current = false);
  }, []);
  return useCallback(() => mounted.current, []);
}

/** Navigates, unless the user has left this page already. */
export function useLeave(): (to: string, options?: NavigateOptions) => void {
  const navigate = useNavigate();
  const isMounted = useIsMounted();
  return (to, options) => {
    if (isMounted()) void navigate(to, options);
  };
}
