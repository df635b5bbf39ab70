import type { IncomingMessage, Server, ServerResponse } from 'node:http';
import { KEY_HEADER } from '../request-key.js';

/*
 * Express gives each request and response a new prototype, after which V8 makes a new hidden class
 * for every property that is added, and no inline cache hits. Deleting an older property turns the
 * object into a hash table, which has neither cost, and changes nothing else. In the benchmark a
 * first use takes about a tenth less CPU for that, and another tenth if Express's own properties
 * come after it.
 */

/** For the requests that bring a key, before Express sees them. */
export function useDictionaryModeOnArrival(server: Server): void {
  server.prependListener('request', (request, response) => {
    if (request.headers[KEY_HEADER] !== undefined) convert(request, response);
  });
}

/** Leaves alone what a server has made with Express's prototypes from the start. */
export function useDictionaryMode(request: IncomingMessage, response: ServerResponse): void {
  const wasSwapped = Object.getPrototypeOf(request) !== request.constructor.prototype;
  if (wasSwapped) convert(request, response);
}

function convert(request: IncomingMessage, response: ServerResponse): void {
  addAgain(request, 'httpVersion');
  addAgain(response, 'sendDate');
}

function addAgain<T extends object>(target: T, name: keyof T): void {
  const value = target[name];
  Reflect.deleteProperty(target, name);
  target[name] = value;
}
