/** A query string by parameter. Brackets are part of a name, and a repeated one has a list. */
export type QueryParameters = Record<string, string | string[]>;

const MAX_NAMES_SHOWN = 30;

/** The parameters that are lists, with their spellings: `sort`, `sort[]` and `sort[0]`. */
export const LISTS = {
  sort: /^sort(\[\d*\])?$/,
  fields: /^fields(\[\d*\])?$/,
  populate: /^populate(\[\d*\])?$/,
};

/** The items of `name=a,b`, which may also be repeated. */
export function listIn(parameters: QueryParameters, name: keyof typeof LISTS): string[] {
  return Object.entries(parameters)
    .filter(([key]) => LISTS[name].test(key))
    .flatMap(([, value]) => value)
    .flatMap((list) => list.split(','))
    .map((item) => item.trim())
    .filter((item) => item !== '');
}

/** What would work, for the end of a refusal. */
export function choices(names: readonly string[]): string {
  const shown = names.slice(0, MAX_NAMES_SHOWN);
  if (names.length > shown.length) return `${shown.join(', ')} or another field`;
  return shown.length > 1 ? `${shown.slice(0, -1).join(', ')} or ${shown.at(-1)}` : shown.join();
}
