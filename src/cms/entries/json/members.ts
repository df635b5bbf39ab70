/**
 * An object's members by name, each as JSON text. Parsed, dense JSON takes over 25 times its bytes,
 * so stored objects are taken apart and put together as text. They are spelled as `JSON.stringify`
 * spells them, and the names of their own members need no escapes.
 */
export type Members = Map<string, string>;

/** Undefined takes a member out. */
export type MemberChanges = Map<string, string | undefined>;

export function splitMembers(object: string): Members {
  const members: Members = new Map();
  for (let start = 1; start < object.length - 1;) {
    const colon = closingQuote(object, start) + 1;
    const end = endOfValue(object, colon + 1);
    members.set(object.slice(start + 1, colon - 1), object.slice(colon + 1, end));
    start = end + 1;
  }
  return members;
}

export function joinMembers(members: Members | MemberChanges): string {
  const written: string[] = [];
  for (const [name, value] of members) if (value !== undefined) written.push(`"${name}":${value}`);
  return `{${written.join(',')}}`;
}

/** A member that is there keeps its place, and a new one goes last. */
export function withMembers(object: string, changes: MemberChanges): string {
  if (changes.size === 0) return object;
  if ([...changes.keys()].some((name) => object.includes(`"${name}":`))) {
    return joinMembers(new Map([...splitMembers(object), ...changes]));
  }
  // Most reads add an entry's status or links, and need not take its data apart for that.
  const added = joinMembers(changes);
  if (added === '{}') return object;
  return object === '{}' ? added : `${object.slice(0, -1)},${added.slice(1)}`;
}

/** The object with only those members whose names pass the test. */
export function onlyMembers(object: string, keeps: (name: string) => boolean): string {
  const members = splitMembers(object);
  const { size } = members;
  for (const name of members.keys()) if (!keeps(name)) members.delete(name);
  return members.size === size ? object : joinMembers(members);
}

function closingQuote(json: string, opening: number): number {
  for (let at = json.indexOf('"', opening + 1); at !== -1; at = json.indexOf('"', at + 1)) {
    let before = at - 1;
    while (json[before] === '\\') before--;
    // Backslashes escape each other in pairs.
    if ((at - before) % 2 === 1) return at;
  }
  return json.length;
}

function endOfValue(json: string, start: number): number {
  let depth = 0;
  for (let at = start; at < json.length; at++) {
    const character = json[at];
    if (character === '"') at = closingQuote(json, at);
    else if (character === '{' || character === '[') depth++;
    else if (depth === 0 && (character === ',' || character === '}')) return at;
    else if (character === '}' || character === ']') depth--;
  }
  return json.length;
}
