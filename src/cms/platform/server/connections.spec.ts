import { EventEmitter } from 'node:events';
import { Socket } from 'node:net';
import { expect, it } from '@jest/globals';
import { Connections } from './connections.js';

it("closes an address's oldest idle connection, and never a busy one or another's", () => {
  const connections = new Connections({ idlePerAddress: 2, pipelined: 10 });
  const sockets: Socket[] = [];
  const connect = (address: string) => {
    const socket = Object.defineProperty(new Socket(), 'remoteAddress', { value: address });
    sockets.push(socket);
    connections.add(socket);
    return socket;
  };
  const closed = () => sockets.flatMap(({ destroyed }, at) => (destroyed ? at : []));

  const response = new EventEmitter();
  connect('192.0.2.2');
  connections.begin(connect('192.0.2.1'), response as any);
  for (let count = 0; count < 3; count++) connect('192.0.2.1');
  expect(closed()).toEqual([2]);

  response.emit('close');
  expect(closed()).toEqual([2, 3]);
});
