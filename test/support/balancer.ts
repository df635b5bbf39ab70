import { once } from 'node:events';
import { createServer, request } from 'node:http';
import type { AddressInfo } from 'node:net';

/** Sends each request to the next of some loopback servers, so that no two in a row meet the same. */
export async function startBalancer(urls: string[]) {
  let turn = 0;
  const server = createServer((incoming, outgoing) => {
    const { method, headers } = incoming;
    const passed = request(urls[turn++ % urls.length]! + incoming.url, { method, headers });
    passed.on('response', (answer) =>
      answer.pipe(outgoing.writeHead(answer.statusCode!, answer.headers)),
    );
    incoming.pipe(passed.on('error', () => outgoing.destroy()));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    stop: () => server.close().closeAllConnections(),
  };
}
