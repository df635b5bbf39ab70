import type { SqlStatement } from '../sql/sql.js';

/**
 * What one client has `SET`, while it shares a transaction's connection with others. The values
 * are put in force for each of its queries and taken back afterwards, so they reach no other
 * client, and never outlive the transaction.
 */
export class ClientSettings {
  private readonly session = new Map<string, string>();
  /** Of `SET LOCAL`, until the client's own transaction ends. */
  private readonly local = new Map<string, string>();

  /** Reads what a `SET` has made of these settings, as the columns that {@link keep} takes. */
  static read(names: readonly string[]): SqlStatement {
    const columns = names.map((_, index) => `current_setting($${index + 1}, true) as "${index}"`);
    return { sql: `select ${columns.join(', ')}`, parameters: names };
  }

  get isEmpty(): boolean {
    return this.session.size + this.local.size === 0;
  }

  keep(names: readonly string[], row: unknown, isLocal: boolean): void {
    names.forEach((name, index) => {
      const value = (row as Record<number, string | null>)[index] ?? '';
      this.local.delete(name);
      (isLocal ? this.local : this.session).set(name, value);
    });
  }

  endTransaction(): void {
    this.local.clear();
  }

  reset(): void {
    this.session.clear();
    this.local.clear();
  }

  /** The earlier values wait in settings of the ledger's own, so that no round trip reads them. */
  apply(): SqlStatement {
    const calls = this.entries().map((_, index) => {
      const [name, value] = [`$${2 * index + 1}`, `$${2 * index + 2}`];
      const earlier = `coalesce(current_setting(${name}, true), '')`;
      return `set_config('onceward.saved_${index}', ${earlier}, true), set_config(${name}, ${value}, true)`;
    });
    return { sql: `select ${calls.join(', ')}`, parameters: this.entries().flat() };
  }

  restore(): SqlStatement {
    const names = this.entries().map(([name]) => name);
    const calls = names.map(
      (_, index) => `set_config($${index + 1}, current_setting('onceward.saved_${index}'), true)`,
    );
    return { sql: `select ${calls.reverse().join(', ')}`, parameters: names };
  }

  /** For a client that goes on after the transaction, on a connection of its own. */
  forSession(): SqlStatement[] {
    return Array.from(this.session, (parameters) => ({
      sql: 'select set_config($1, $2, false)',
      parameters,
    }));
  }

  private entries(): [string, string][] {
    return [...new Map([...this.session, ...this.local])];
  }
}
