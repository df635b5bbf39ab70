import type { Schemas } from '../../api/types.js';

export type KeyRow = Schemas['IdempotencyKeyDto'];
export type Stats = Schemas['IdempotencyStatsDto'];
export type Backend = Schemas['IdempotencyStoreDto'];
export type KeyDetail = Schemas['StoredAnswerDto'];

export const REFRESH_MS = 3000;

/** A key that is copied from its header may be in quotes, which the server takes off. */
export const unquoteKey = (text: string): string =>
  /^"((?:[^"\\]|\\["\\])+)"$/.exec(text)?.[1]?.replace(/\\(.)/g, '$1') ?? text;

export type Minute = Schemas['ActivityMinuteDto'];

export type Activity = Schemas['ActivityDto'];

export type Coverage = Schemas['CoverageDto'];
