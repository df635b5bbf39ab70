import { HttpStatus } from '@nestjs/common';
import type { Response } from 'express';
import { anonymousOf, contextOf } from '../context/caller-context.js';

/** A cache may keep the response, but must check it before each use. Fastly ignores `no-cache`. */
export const REVALIDATE = 'no-cache, max-age=0';

/** The header with the number of entries on all of a list's pages. */
export const TOTAL_COUNT = 'X-Total-Count';

/** Sees a read's whole response before it is sent, even as a 304, and may refuse it by throwing. */
export type ReadWatcher = (tag: string, body: string | Buffer) => Promise<void>;

const watchers = new WeakMap<Response, ReadWatcher>();

export function watchRead(response: Response, watcher: ReadWatcher): void {
  watchers.set(response, watcher);
}

export function watcherOf(response: Response): ReadWatcher | undefined {
  return watchers.get(response);
}

/**
 * Tags a read's response, and lets it be kept provided that it is checked before each use. If the
 * caller holds it already, this sets the 304 and gives true. A preview is never kept.
 */
export function tagRead(response: Response, tag: string): boolean {
  const request = response.req;
  if ((contextOf(request) ?? anonymousOf(request))?.preview) {
    response.setHeader('Cache-Control', 'private, no-store');
    return false;
  }
  response.setHeader('ETag', tag);
  if (contextOf(request)) {
    response.setHeader('Cache-Control', `private, ${REVALIDATE}`);
  } else {
    response.setHeader('Cache-Control', `public, ${REVALIDATE}`);
    response.vary('Authorization, X-API-Key, X-Tenant-ID');
  }
  const isHeld = namesTag(request.headers['if-none-match'], tag);
  if (isHeld) response.status(HttpStatus.NOT_MODIFIED);
  return isHeld;
}

/** Express's own test gives up at `Cache-Control: no-cache`, which `fetch` sends with this header. */
export function namesTag(ifNoneMatch: string | undefined, tag: string): boolean {
  if (ifNoneMatch === undefined) return false;
  const held = ifNoneMatch.split(',').map((each) => each.trim().replace(/^W\//, ''));
  return held.some((each) => each === '*' || each === tag || `"${each}"` === tag);
}
