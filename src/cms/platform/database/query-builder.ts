import { DummyDriver, Kysely, SelectQueryNode } from 'kysely';
import type { CompiledQuery, DatabaseConnection, QueryResult } from 'kysely';
import type { Engine, Rows } from './engines/engine.js';
import type { Tables } from './tables.js';

type Execute = (query: CompiledQuery) => Promise<Rows>;

/** Hands each query to one function, which picks its connection. */
class RoutingDriver extends DummyDriver implements DatabaseConnection {
  constructor(private readonly execute: Execute) {
    super();
  }

  override acquireConnection(): Promise<DatabaseConnection> {
    return Promise.resolve(this);
  }

  override beginTransaction(): Promise<void> {
    return Promise.reject(new Error('Use Database.transaction()'));
  }

  executeQuery<R>(query: CompiledQuery): Promise<QueryResult<R>> {
    return this.execute(query) as Promise<QueryResult<R>>;
  }

  streamQuery(): never {
    throw new Error('Streaming is not supported');
  }
}

export function createQueryBuilder(engine: Engine, execute: Execute): Kysely<Tables> {
  return new Kysely({
    dialect: { ...engine.dialect, createDriver: () => new RoutingDriver(execute) },
  });
}

/** Whether a query surely neither writes nor locks. */
export function onlyReads({ query, sql }: CompiledQuery): boolean {
  if (SelectQueryNode.is(query)) {
    const parts = query.with?.expressions ?? [];
    return !query.endModifiers?.length && parts.every((p) => SelectQueryNode.is(p.expression));
  }
  return /^\s*(select|explain)\b/i.test(sql) && !/\bfor (no key |key )?(update|share)\b/i.test(sql);
}
