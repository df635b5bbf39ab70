import { isSameJson } from '../../lib/json.js';

/** A form's values, and what was saved when each of them was first touched. */
export interface Edit<Values> {
  readonly base: Values;
  readonly values: Values;
}

export type Side = 'mine' | 'theirs' | 'both';

/** What the user has decided, by the key of each conflict. */
export type Choices = ReadonlyMap<string, Side>;

/** One part of a record, as it was, as this user has it, and as it is saved now. */
export interface Versions<Part> {
  readonly base: Part;
  readonly mine: Part;
  readonly theirs: Part;
}

/** The side whose version stands without asking. None, if each changed it in its own way. */
export function winnerOf<Part>(
  { base, mine, theirs }: Versions<Part>,
  isSame: (a: Part, b: Part) => boolean = isSameJson,
): 'mine' | 'theirs' | undefined {
  if (isSame(mine, base) || isSame(mine, theirs)) return 'theirs';
  return isSame(theirs, base) ? 'mine' : undefined;
}
