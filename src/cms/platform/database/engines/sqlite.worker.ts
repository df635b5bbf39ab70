// The program of a `SqliteThread`: one connection, which answers each command in order.
import { parentPort, workerData } from 'node:worker_threads';
import type { DatabaseError } from '../database.error.js';
import { plain, type Rows, type Statement } from './engine.js';
import { ExitGuard } from './exit-guard.js';
import { SqliteConnection } from './sqlite.connection.js';

export interface Setup {
  readonly path: string;
  readonly exitFlag: ExitGuard['flag'];
}

export type Command = Statement | 'begin' | 'commit' | 'rollback' | 'close';

export type Reply =
  Rows | { readonly failure: Pick<DatabaseError, 'fault' | 'message' | 'constraint'> };

/** Only this thread stands still meanwhile. The engine tries again until its own deadline. */
const BUSY_TIMEOUT_MS = 250;
/** A long write visits the pages of an index at random, and outgrows the usual 2 MB. */
const WRITERS_CACHE = plain('pragma cache_size = -65536');

if (!parentPort) throw new Error('This file runs only on a worker thread');
const port = parentPort;
const { path, exitFlag } = workerData as Setup;
const guard = new ExitGuard(exitFlag);
const connection = new SqliteConnection(path, BUSY_TIMEOUT_MS);
connection.prepareToWrite();
guard.leave();

function obey(command: Command): Reply {
  try {
    if (typeof command !== 'string') return connection.query(command);
    if (command === 'begin') connection.query(WRITERS_CACHE);
    connection[command]();
    return { rows: [] };
  } catch (error) {
    const { fault, message, constraint } = error as DatabaseError;
    return { failure: { fault, message, constraint } };
  }
}

port.on('message', (command: Command) => {
  if (!guard.enter()) return;
  const reply = obey(command);
  guard.leave();
  port.postMessage(reply);
  if (command === 'close') port.close();
});
