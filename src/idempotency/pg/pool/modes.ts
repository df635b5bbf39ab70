import { PgLedgerError } from '../errors.js';
import { ISOLATION_LEVELS } from '../options.js';
import type { Session } from '../transaction/session.js';

const MODE =
  /isolation level (read (?:un)?committed|repeatable read|serializable)|read only|read write|(?:not )?deferrable/g;

const strengthOf = (level: string | undefined): number =>
  ISOLATION_LEVELS.findIndex((known) => known === level);

/** Gives a savepoint what a `BEGIN` or `SET TRANSACTION` asks for, or says why it can't have it. */
export async function applyModes(modes: string, session: Session): Promise<void> {
  const unknown = modes.replace(MODE, '').trim();
  if (unknown) throw new PgLedgerError(`PostgreSQL has no transaction mode "${unknown}".`);
  for (const [mode, level] of modes.matchAll(MODE)) {
    if (level) await requireIsolation(level, session);
    // PostgreSQL ends it with the savepoint.
    else if (mode === 'read only') await session.send('set transaction read only');
  }
}

async function requireIsolation(level: string, session: Session): Promise<void> {
  if (strengthOf(level) <= 0) return;
  const { rows } = await session.send<{ transaction_isolation: string }>(
    'show transaction_isolation',
  );
  const actual = rows[0]?.transaction_isolation;
  if (strengthOf(actual) >= strengthOf(level)) return;
  throw new PgLedgerError(
    `An inner transaction can't be ${level}: it is a savepoint in the ledger's, which is ` +
      `${String(actual)}. Give PgLedger the option isolation: '${level}', or lock the rows.`,
  );
}
