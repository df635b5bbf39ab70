import { IncomingMessage, ServerResponse } from 'node:http';
import { Socket } from 'node:net';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { expect, it } from '@jest/globals';
import { ResponseRecorder } from './response-recorder.js';

setFlagsFromString('--expose-gc');
const collectGarbage = runInNewContext('gc');

function record(response: ServerResponse) {
  const recorder = new ResponseRecorder(response, {}, 100, () => undefined);
  response.end('answer');
  recorder.release();
  return new WeakRef(recorder);
}

it('is not kept alive by a response that outlives its answer', async () => {
  const response = new ServerResponse(new IncomingMessage(new Socket()));
  const recorder = record(response);
  await nextTurn();
  collectGarbage();
  expect([recorder.deref() === undefined, response.writableEnded]).toEqual([true, true]);
});
