import type pg from 'pg';
import { bound } from '../transaction/ambient.js';
import type { Session } from '../transaction/session.js';

type Callback = (error: unknown, result?: unknown) => void;

/** A cursor, a stream or a `pg.Query`: an object that speaks the protocol itself. */
interface Submittable extends pg.Submittable {
  readonly text?: string;
  readonly cursor?: { readonly text?: string };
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
    }
);

export function textOf(query: QueryArguments[0] | undefined): string | undefined {
  if (typeof query === 'string') return query;
  return query?.text ?? (query as Submittable | undefined)?.cursor?.text;
}

export function parseQuery([query, second, third]: QueryArguments): QueryCall {
  const text = textOf(query);
  const values = typeof second === 'function' ? undefined : second;
  const callback = typeof second === 'function' ? second : third;
  if (typeof query === 'string') return { text, query, values, callback };
  if ('submit' in query) {
    query.callback ??= callback;
    return { text, submittable: query, inCallersContext: bound((run: () => boolean) => run()) };
  }
  if (!query.callback) return { text, query, values, callback };
  return { text, query: { ...query, callback: undefined }, values, callback: query.callback };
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
export function send(call: QueryCall, session: Session): Promise<unknown> {
  if (!('submittable' in call)) return session.send(call.query, call.values);
  const { submittable, inCallersContext } = call;
  const { connection } = session.client;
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
    session.client.queryDirectly(submittable);
  }).finally(() => Reflect.deleteProperty(connection, 'emit'));
}
