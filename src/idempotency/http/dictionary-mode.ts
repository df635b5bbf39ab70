import type { ServerResponse } from 'node:http';

/**
 * Makes properties cheap to add to a response, and changes nothing else.
 *
 * Express gives each response a new prototype, after which V8 makes a new hidden class for every
 * property that is added to it, and no inline cache hits. Deleting an older property turns the
 * object into a hash table, which has neither cost. The recorder and the replay add several.
 */
export function useDictionaryMode(response: ServerResponse): void {
  const { sendDate } = response;
  Reflect.deleteProperty(response, 'sendDate');
  response.sendDate = sendDate;
}
