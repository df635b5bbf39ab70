import { useEffect, type RefObject } from 'react';

/** The element and its ancestors, the nearest first. */
const lineOf = (element: HTMLElement | null): HTMLElement[] =>
  element ? [element, ...lineOf(element.parentElement)] : [];

function focusContainer(container: HTMLElement): void {
  if (!container.hasAttribute('tabindex')) {
    container.tabIndex = -1;
    container.addEventListener('blur', () => container.removeAttribute('tabindex'), { once: true });
  }
  container.focus({ preventScroll: true });
}

/**
 * When the focused control goes from `region`, as a chip's Remove does, gives the focus to the
 * nearest element that was around it. A screen reader would else start again from the page's top.
 */
export function useFocusKept(region: RefObject<HTMLElement | null>): void {
  useEffect(() => {
    const root = region.current;
    if (!root) return undefined;
    let line: HTMLElement[] = [];
    const remember = ({ target }: Event): void => {
      line = target instanceof HTMLElement && root.contains(target) ? lineOf(target) : [];
    };
    const observer = new MutationObserver(() => {
      if (line[0]?.isConnected !== false || document.activeElement !== document.body) return;
      const nearest = line.find((element) => element.isConnected);
      if (nearest) focusContainer(nearest);
    });
    document.addEventListener('focusin', remember);
    observer.observe(root, { childList: true, subtree: true });
    return () => {
      document.removeEventListener('focusin', remember);
      observer.disconnect();
    };
  }, [region]);
}
