import type pg from 'pg';
import { bound } from '../async-context.js';
import type { PlainClient } from '../pooled/joinable.js';

type Callback = (error: unknown, result?: unknown) => void;

type Close = (...args: unknown[]) => unknown;

/** A cursor, a stream or a `pg.Query`: an object that speaks the protocol itself. */
interface Submittable extends pg.Submittable {
  readonly text?: string;
  readonly cursor?: { readonly text?: string; close?: Close };
  close?: Close;
  callback?: Callback;
  handleError(error: unknown, connection?: pg.Connection): void;
  handleReadyForQuery(connection: pg.Connection): void;
}

type Query = string | (pg.QueryConfig & { callback?: Callback });

export type QueryArguments = [Query | Submittable, (unknown[] | Callback)?, Callback?];

/** A call of `query`, in any of the forms that `pg` takes. */
export type QueryCall = { readonly text: string | undefined } & (
  | { readonly query: Query; readonly values?: unknown[]; readonly callback?: Callback }
  | {
      readonly submittable: Submittable;
      readonly inCallersContext: (run: () => boolean) => boolean;
      readonly isClosed: () => boolean;
    }
);

/** A real connection. If it is taken before a transaction and used in it, its queries join too. */
export interface JoiningClient extends pg.PoolClient, PlainClient {
  readonly readyForQuery: boolean;
  /** Whether its server has refused a write, as a former primary does after a failover. */
  readonly isReadOnly: boolean;
  /** Whether one of the ledger's transactions has it. */
  isLedgers: boolean;
  setPipeline(isOn: boolean): void;
  /** Joins the transaction in force, if there is one. */
  run(call: QueryCall): Promise<unknown>;
  /** On this very connection, whatever transaction is in force. */
  queryDirectly(submittable: pg.Submittable): unknown;
  queryDirectly(query: string | pg.QueryConfig, values?: unknown[]): Promise<pg.QueryResult>;
}

export function textOf(query: QueryArguments[0] | undefined): string | undefined {
  if (typeof query === 'string') return query;
  return query?.text ?? (query as Submittable | undefined)?.cursor?.text;
}

export function valuesOf(call: QueryCall): readonly unknown[] {
  if ('submittable' in call) return [];
  return call.values ?? (typeof call.query === 'string' ? undefined : call.query.values) ?? [];
}

/** Whether it reads its rows in parts, which `pg`'s pipeline mode refuses. */
export function usesPortal(call: QueryCall): boolean {
  return 'submittable' in call || (typeof call.query === 'object' && 'rows' in call.query);
}

export function parseQuery([query, second, third]: QueryArguments): QueryCall {
  const text = textOf(query);
  const values = typeof second === 'function' ? undefined : second;
  const callback = typeof second === 'function' ? second : third;
  if (typeof query === 'string') return { text, query, values, callback };
  if ('submit' in query) {
    query.callback ??= callback;
    const inCallersContext = bound((run: () => boolean) => run());
    return { text, submittable: query, inCallersContext, isClosed: watchClosing(query) };
  }
  if (!query.callback) return { text, query, values, callback };
  return { text, query: { ...query, callback: undefined }, values, callback: query.callback };
}

/** A cursor that is closed while it waits for its turn forgets that, and would never end once sent. */
function watchClosing(submittable: Submittable): () => boolean {
  const cursor = submittable.cursor ?? submittable;
  const close = cursor.close?.bind(cursor);
  let isClosed = false;
  if (close) cursor.close = (...args) => ((isClosed = true), close(...args));
  return () => isClosed;
}

/** Gives the caller what `pg` would: the promise, a call of its callback, or its own object. */
export function answer(call: QueryCall, result: Promise<unknown>): unknown {
  if ('submittable' in call) {
    result.catch((error: unknown) => {
      if (!(error instanceof Reported)) process.nextTick(() => call.submittable.handleError(error));
    });
    return call.submittable;
  }
  const { callback } = call;
  if (!callback) return result;
  // On a tick of its own, so that what the callback throws is no rejection.
  result.then(
    (value) => process.nextTick(callback, null, value),
    (error: unknown) => process.nextTick(callback, error),
  );
  return undefined;
}

/** A failure that the submittable has been told of already. */
class Reported extends Error {}

/** Resolves when the connection is free again. */
export function send(call: QueryCall, client: JoiningClient): Promise<unknown> {
  if (!('submittable' in call)) return client.queryDirectly(call.query, call.values);
  if (call.isClosed()) return Promise.resolve();
  const { submittable, inCallersContext } = call;
  const { connection } = client;
  // A query made in one of its events or callbacks would otherwise leave the transaction.
  const emit = connection.emit.bind(connection);
  connection.emit = (...event: Parameters<typeof emit>) => inCallersContext(() => emit(...event));

  return new Promise<void>((resolve, reject) => {
    const handleError = submittable.handleError.bind(submittable);
    const handleReadyForQuery = submittable.handleReadyForQuery.bind(submittable);
    submittable.handleError = (error, from) => {
      reject(new Reported('The query failed', { cause: error }));
      handleError(error, from);
    };
    submittable.handleReadyForQuery = (from) => {
      resolve();
      handleReadyForQuery(from);
    };
    client.queryDirectly(submittable);
  }).finally(() => Reflect.deleteProperty(connection, 'emit'));
}
