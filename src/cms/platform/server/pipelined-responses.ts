import type { ServerResponse } from 'node:http';
import type { Socket } from 'node:net';

const queues = new WeakMap<Socket, Set<ServerResponse>>();

/**
 * Makes sure that a response gets its `close` event, on which counts, metrics and logs rely. Node
 * emits none for a pipelined one that still waits for its turn when the connection ends.
 * Call it as the request arrives: a keyed request's socket is later a stand-in that never closes.
 */
export function closeWithConnection(response: ServerResponse, socket: Socket): void {
  if (response.socket) return;
  const queue = queues.get(socket) ?? watch(socket);
  queue.add(response);
  response.once('socket', () => queue.delete(response));
}

function watch(socket: Socket): Set<ServerResponse> {
  const queue = new Set<ServerResponse>();
  queues.set(socket, queue);
  socket.once('close', () => {
    for (const response of queue) response.destroy().emit('close');
  });
  return queue;
}
