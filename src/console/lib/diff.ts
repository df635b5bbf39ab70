import { diffArrays } from 'diff';

/** Two lists that differ by more edits than this count as wholly different. It bounds the time. */
const MAX_EDITS = 1000;

/** The items from `start` up to `end` of the earlier list gave way to `items`. */
export interface Change {
  start: number;
  end: number;
  items: string[];
}

export function changesBetween(before: readonly string[], after: readonly string[]): Change[] {
  const runs = diffArrays([...before], [...after], { maxEditLength: MAX_EDITS });
  if (!runs) return [{ start: 0, end: before.length, items: [...after] }];
  const changes: Change[] = [];
  let at = 0;
  for (const { added, removed, value } of runs) {
    const start = at;
    if (!added) at += value.length;
    if (!added && !removed) continue;
    const last = changes.at(-1);
    const items = added ? value : [];
    if (last?.end === start) Object.assign(last, { end: at, items: [...last.items, ...items] });
    else changes.push({ start, end: at, items });
  }
  return changes;
}

export type Lists = Readonly<Record<'base' | 'mine' | 'theirs', readonly string[]>>;
type Side = 'mine' | 'theirs';

/** A stretch of a merged list: its items, or the three versions if both sides changed it. */
export type Stretch = { readonly items: readonly string[] } | Lists;

/** Merges two edits of one list. Changes to different items never clash, even to neighbours. */
export function mergeLists(lists: Lists): Stretch[] {
  const shared = shareEdits(shareEdits(lists, 'mine', 'theirs'), 'theirs', 'mine');
  const { base } = shared;
  const changes = (['mine', 'theirs'] as const)
    .flatMap((side) => changesBetween(base, shared[side]).map((change) => ({ ...change, side })))
    .sort((a, b) => a.start - b.start || a.end - b.end);

  const groups: { start: number; end: number; changes: typeof changes }[] = [];
  for (const change of changes) {
    const last = groups.at(-1);
    // The second test finds two insertions at one place.
    if (last && (change.start < last.end || change.end === last.start)) {
      last.end = Math.max(last.end, change.end);
      last.changes.push(change);
    } else groups.push({ ...change, changes: [change] });
  }

  const stretches = groups.flatMap(({ start, end, changes: own }, at): Stretch[] => {
    const before = base.slice(start, end);
    const versionOf = (side: Side): string[] =>
      own
        .filter((change) => change.side === side)
        .reduceRight(
          (items, change) =>
            items.toSpliced(change.start - start, change.end - change.start, ...change.items),
          before,
        );
    const [mine, theirs] = [versionOf('mine'), versionOf('theirs')];
    const agreed = isSame(mine, before) ? theirs : isSame(theirs, before) && mine;
    const items = agreed || (isSame(mine, theirs) && mine);
    const untouched = base.slice(groups[at - 1]?.end ?? 0, start);
    return [{ items: untouched }, items ? { items } : { base: before, mine, theirs }];
  });
  stretches.push({ items: base.slice(groups.at(-1)?.end ?? 0) });
  return repeatsAnItem(stretches, shared) ? [lists] : stretches;
}

const isSame = (a: readonly string[], b: readonly string[]): boolean =>
  a.length === b.length && a.every((item, at) => item === b[at]);

function countsOf(items: readonly string[]): (item: string) => number {
  const counts = new Map<string, number>();
  for (const item of items) counts.set(item, (counts.get(item) ?? 0) + 1);
  return (item) => counts.get(item) ?? 0;
}

/** Gives the other side each edit of an item that it has left alone, wherever it has moved that item. */
function shareEdits(lists: Lists, editor: Side, other: Side): Lists {
  const [inBase, inEdited, inOther] = [
    countsOf(lists.base),
    countsOf(lists[editor]),
    countsOf(lists[other]),
  ];
  const edits = new Map<string, string>();
  for (const { start, end, items } of changesBetween(lists.base, lists[editor])) {
    if (items.length !== end - start) continue;
    items.forEach((edited, at) => {
      const was = lists.base[start + at] ?? '';
      const isUnique = inBase(was) === 1 && inOther(was) === 1;
      if (isUnique && !inEdited(was) && !inBase(edited)) edits.set(was, edited);
    });
  }
  const apply = (items: readonly string[]): string[] =>
    items.map((item) => edits.get(item) ?? item);
  return { ...lists, base: apply(lists.base), [other]: apply(lists[other]) };
}

/** An item that both sides moved would stand in both places, and so could one that clashes. */
function repeatsAnItem(stretches: readonly Stretch[], { base, mine, theirs }: Lists): boolean {
  const [inBase, inMine, inTheirs] = [countsOf(base), countsOf(mine), countsOf(theirs)];
  const inMerged = countsOf(
    stretches.flatMap((each) =>
      'items' in each
        ? each.items
        : [...each.mine, ...each.theirs.filter((item) => !each.mine.includes(item))],
    ),
  );
  return base.some(
    (item) =>
      inMerged(item) >
      Math.max(inMine(item), inTheirs(item), inMine(item) + inTheirs(item) - inBase(item)),
  );
}
