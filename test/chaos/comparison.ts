import type { TestDatabase } from '../support/test-database.js';

/** The different final answers that clients got for each key. */
export type Answers = Map<string, { status: number; text: string }[]>;

/** One version of an entry. Every write puts its key into the version that it makes. */
export interface Version {
  key: string;
  id: string;
}

/** Reads behind the servers' backs. An update leaves the version before it as a revision. */
export async function readVersions(database: TestDatabase): Promise<Version[]> {
  const rows = await database.query(
    'select id, data from entries union all select entry_id, data from entry_revisions',
  );
  // A revision has each value in a list.
  return rows
    .map(({ id, data }) => ({ id, key: [JSON.parse(data).ref].flat()[0] }))
    .filter(({ key }) => key);
}

/** Names the keys that break each promise. A key is in `duplicates` once for each extra commit. */
export function compare(answers: Answers, versions: Version[]) {
  const duplicates: string[] = [];
  const written = new Map<string, string[]>();
  for (const { key, id } of versions) {
    const ids = written.get(key) ?? [];
    if (ids.length > 0) duplicates.push(key);
    written.set(key, [...ids, id]);
  }

  const isWritten = (text: string, key: string) => {
    const { id, data } = JSON.parse(text);
    return data.ref === key && written.get(key)?.includes(id);
  };
  return {
    duplicates,
    lost: keysWhere(answers, ({ status, text }, key) => status < 300 && !isWritten(text, key)),
    severalAnswers: keysWhere(answers, (_, key) => answers.get(key)!.length > 1),
    failed: keysWhere(answers, ({ status }) => status >= 300),
  };
}

export function keysWhere(
  answers: Answers,
  broken: (given: { status: number; text: string }, key: string) => boolean,
) {
  return [...answers]
    .filter(([key, all]) => all.some((one) => broken(one, key)))
    .map(([key]) => key);
}

/** A webhook's body. */
export interface ChangeEvent {
  id: string;
  entry_id: string;
  data: { ref?: string | null };
  old_data: { ref?: string | null } | null;
}

/** Compares the versions that committed with what a subscriber was sent, and what it acted on. */
export function compareEvents(versions: Version[], received: ChangeEvent[], acted: ChangeEvent[]) {
  const nameOf = ({ entry_id, data }: ChangeEvent) => `${data.ref} of ${entry_id}`;
  const committed = versions.map(({ key, id }) => `${key} of ${id}`);
  const distinct = (events: ChangeEvent[]) => [
    ...new Map(events.map((each) => [each.id, each])).values(),
  ];
  const idsOf = (events: ChangeEvent[]) => events.map(({ id }) => id);

  const latest = new Map<string, unknown>();
  const follows = ({ entry_id, data, old_data }: ChangeEvent) => {
    const before = latest.get(entry_id) ?? null;
    latest.set(entry_id, data.ref);
    return (old_data?.ref ?? null) === before;
  };
  return {
    missedEvents: without(committed, acted.map(nameOf)),
    strayEvents: without(distinct(received).map(nameOf), committed),
    actedTwice: without(idsOf(acted), idsOf(distinct(acted))),
    outOfOrder: distinct(acted)
      .filter((event) => !follows(event))
      .map(nameOf),
  };
}

/** Each of `others` cancels one of `items`. */
function without(items: string[], others: string[]) {
  const counts = new Map<string, number>();
  for (const other of others) counts.set(other, (counts.get(other) ?? 0) + 1);
  return items.filter((item) => counts.set(item, (counts.get(item) ?? 0) - 1).get(item)! < 0);
}
