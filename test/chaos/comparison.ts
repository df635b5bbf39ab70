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
  return rows.map(({ id, data }) => ({ id, key: JSON.parse(data).ref })).filter(({ key }) => key);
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
    ...compareAnswers(answers),
  };
}

export function compareAnswers(answers: Answers) {
  return {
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
