import { EventEmitter } from 'node:events';
import mysql from 'mysql2';
import { bound } from '../async-context.js';
import { LedgerError } from '../transaction.js';

export type Callback = (error: unknown, ...reply: unknown[]) => void;

/** A connection's methods as `mysql2` has them, whatever transaction is in force. */
export interface Direct {
  query(...args: unknown[]): unknown;
  execute(...args: unknown[]): unknown;
}

export type Method = keyof Direct;

/** What `query` returns: it emits the rows, and can stream them, if it has no callback. */
interface Command extends EventEmitter {
  readonly sql?: string;
  readonly values?: unknown;
  onResult?: Callback;
}

const { createQuery } = mysql as unknown as { createQuery: (...args: unknown[]) => Command };

export function textOf(query: unknown): string {
  return typeof query === 'string' ? query : ((query as Command | undefined)?.sql ?? '');
}

/** A call of `query` or `execute`, in any of the forms that `mysql2` takes. It can be sent later, once. */
export class QueryCall {
  readonly text: string;
  readonly values: unknown;
  private readonly command: Command;
  private readonly callback?: Callback;
  private hasEnded = false;
  private hasEmittedError = false;

  constructor(
    private readonly method: Method,
    private readonly args: readonly unknown[],
    config: object,
  ) {
    const [query, values, callback] = args;
    this.text = textOf(query);
    this.values = (typeof values === 'function' ? undefined : values) ?? (query as Command).values;
    if (method === 'query') {
      this.command =
        query instanceof EventEmitter ? query : createQuery(query, values, callback, config);
      this.callback = this.command.onResult;
    } else {
      this.command = new EventEmitter();
      this.callback = args.find((argument) => typeof argument === 'function') as
        Callback | undefined;
      if (!this.callback)
        throw new LedgerError(
          'In a transaction, execute() needs a callback. Stream rows with query().',
        );
    }
    this.command.once('end', () => (this.hasEnded = true));
    // A query made in one of its events would otherwise leave the transaction.
    if (this.isStream) this.command.emit = bound(this.command.emit.bind(this.command));
  }

  /** Whether its caller decides how long it keeps the connection. */
  get isStream(): boolean {
    return this.callback === undefined;
  }

  /** Resolves with what the callback gets after the error, when the connection is free again. */
  send(connection: Direct): Promise<unknown[]> {
    const { command } = this;
    return new Promise((resolve, reject) => {
      const settle: Callback = (error, ...reply) => {
        const failure = error as Error | null;
        if (failure) reject(failure);
        else resolve(reply);
      };
      if (this.method === 'execute') {
        connection.execute(...this.args.filter((argument) => argument !== this.callback), settle);
        return;
      }
      if (this.isStream) {
        command.on('error', (error) => {
          this.hasEmittedError = true;
          settle(error);
        });
        command.once('end', () => resolve([]));
      } else command.onResult = settle;
      connection.query(command);
    });
  }

  /** Gives the caller what `mysql2` would: a command at once, and then a call of its callback, or events. */
  answer(reply: Promise<unknown>): EventEmitter {
    const { command, callback } = this;
    const tell: Callback = (error, ...results) => {
      if (callback) callback(error, ...results);
      else if (error && !this.hasEmittedError) command.emit('error', error);
      else if (!error && !this.hasEnded) command.emit('result', results[0]);
      if (!this.hasEnded) command.emit('end');
    };
    // On a tick of its own, so that what the callback throws is no rejection.
    reply.then(
      (results) => process.nextTick(tell, null, ...(results as unknown[])),
      (error: unknown) => process.nextTick(tell, error),
    );
    return command;
  }
}

/** A statement whose `execute` goes through its connection's, and so joins. `mysql2` prepares it once. */
export function joiningStatement(connection: Direct, query: unknown, prepared: object): object {
  const execute = (...args: unknown[]): unknown => connection.execute(query, ...args);
  return Object.assign(Object.create(prepared) as object, { execute });
}
