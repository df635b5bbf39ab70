import { distance } from 'fastest-levenshtein';

/** What other APIs call our parameters and members, in their plain form. */
const OTHER_WORDS: Record<string, RegExp> = {
  limit: /^(perpage|pagesize|size|take|first|top|pagination(pagesize|limit))$/,
  offset: /^(page|skip|start|pagination(page|start))$/,
  cursor: /^(after|nextcursor)$/,
  sort: /^(order|orderby|sortby)$/,
  q: /^(search|query)$/,
  filters: /^where/,
  populate: /^(include|expand)$/,
  fields: /^(select|attributes)$/,
  field_type: /^type$/,
  relation_to: /^target$/,
  schemas: /^((allowed)?(schemas?|(content)?types?|collections?)|schemanames?)$/,
  actions: /^((allowed)?(actions?|methods|operations)|permissions?|scopes?|readonly)$/,
  expires_at: /^(expir|ttl$|validuntil$|lifespan$)/,
  private: /^isprivate$/,
  public: /^(ispublic|visibility)$/,
  public_read: /^(is)?public$/,
  publish_at: /^(publish(ed)?(on|date|time)|schedule)/,
};

/** Without letter case and separators, so that `expiresAt` reads as `expires_at` does. */
export const plain = (name: string): string => name.toLowerCase().replace(/[^a-z\d]/g, '');

/** How far a name is from one of ours: 0 for another word for it, and Infinity if it is unlike. */
function remoteness(name: string, ours: string): number {
  if (OTHER_WORDS[ours]?.test(plain(name))) return 0;
  const [given, wanted] = [plain(name.split('[', 1)[0] ?? ''), plain(ours)];
  const allowed = Math.min(2, Math.floor(wanted.length / 3));
  if (Math.abs(given.length - wanted.length) > allowed) return Infinity;
  const edits = distance(given, wanted);
  // `options` is no misspelling of `actions`.
  return edits <= (given[0] === wanted[0] ? allowed : Math.min(allowed, 1)) ? edits : Infinity;
}

/** Which of our names was probably meant. */
export function meantBy(name: string, ours: Iterable<string>): string | undefined {
  let [meant, least]: [string | undefined, number] = [undefined, Infinity];
  for (const candidate of ours) {
    const edits = remoteness(name, candidate);
    if (edits < least) [meant, least] = [candidate, edits];
  }
  return meant;
}
