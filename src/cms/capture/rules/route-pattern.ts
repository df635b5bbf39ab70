import { unescape } from 'node:querystring';

/** A path as the router takes it: decoded, in any letter case, with or without a last slash. */
export function comparable(path: string): string {
  const plain = (path.includes('%') ? unescape(path) : path).toLowerCase();
  return plain.endsWith('/') ? plain.slice(0, -1) : plain;
}

/** Why a pattern could never match what its author meant, if that is so. */
export function faultOfPattern(pattern: string): string | undefined {
  if (!/^[/*]/.test(pattern)) return 'must be a path that starts with / or *, such as /api/v1/*';
  if (/[?#]/.test(pattern)) return 'is matched against the path alone, so it must have no ? or #';
  if (/\/[:{]/.test(pattern)) return 'has no named parameters: write * in place of :id or {id}';
  return undefined;
}

/**
 * Matches {@link comparable} paths, where `*` stands for any text. Each literal part is taken at
 * its first place, so nothing is tried twice and the time is in proportion to the path.
 */
export function compilePattern(pattern: string): (path: string) => boolean {
  const [head = '', ...middle] = comparable(pattern).split('*');
  const tail = middle.pop();
  if (tail === undefined) return (path) => path === head;
  return (path) => {
    if (!path.startsWith(head)) return false;
    let at = head.length;
    for (const part of middle) {
      const found = path.indexOf(part, at);
      if (found < 0) return false;
      at = found + part.length;
    }
    return at <= path.length - tail.length && path.endsWith(tail);
  };
}
