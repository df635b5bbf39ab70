import { IncomingMessage, type ServerResponse } from 'node:http';

/**
 * Makes properties cheap to add to a request or a response, and changes nothing else.
 *
 * Express gives each of them a new prototype, after which V8 makes a new hidden class for every
 * property that is added, and no inline cache hits. Deleting an older property turns the object
 * into a hash table, which has neither cost. Recording and replaying add several: without this, a
 * first use took about a tenth more CPU, with the benchmark's load on two processes of each kind.
 */
export function useDictionaryMode(message: IncomingMessage | ServerResponse): void {
  if (message instanceof IncomingMessage) addAgain(message, 'httpVersion');
  else addAgain(message, 'sendDate');
}

function addAgain<T extends object>(target: T, name: keyof T): void {
  const value = target[name];
  Reflect.deleteProperty(target, name);
  target[name] = value;
}
