import { once } from 'node:events';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';

/** Stands between a client and a loopback server, to lose what they say to each other. */
export class TcpProxy {
  /** While true, requests reach the server and its replies are lost. */
  dropReplies = false;
  /** While true, nothing reaches the server. */
  dropRequests = false;
  /** Sees each chunk from a client first, so it can set the two flags for that very chunk. */
  onRequest?: (chunk: Buffer) => void;

  private readonly sockets = new Set<Socket>();
  private readonly server = createServer({ noDelay: true }, (client) => this.relay(client));

  /** `targetPort` may be changed, and holds for the connections that follow. */
  private constructor(public targetPort: number) {}

  static async start(targetPort: number) {
    const proxy = new TcpProxy(targetPort);
    await once(proxy.server.listen(0, '127.0.0.1'), 'listening');
    return proxy;
  }

  get port() {
    return (this.server.address() as AddressInfo).port;
  }

  /** Breaks every open connection. New ones are still accepted. */
  cut() {
    for (const socket of this.sockets) socket.destroy();
  }

  async stop() {
    const closed = once(this.server.close(), 'close');
    this.cut();
    await closed;
  }

  private relay(client: Socket) {
    const target = connect({ host: '127.0.0.1', port: this.targetPort, noDelay: true });
    client.on('data', (chunk) => {
      this.onRequest?.(chunk);
      if (!this.dropRequests) target.write(chunk);
    });
    target.on('data', (chunk) => {
      if (!this.dropReplies) client.write(chunk);
    });
    this.endTogether(client, target);
    this.endTogether(target, client);
  }

  private endTogether(socket: Socket, other: Socket) {
    this.sockets.add(socket);
    socket.on('error', () => other.destroy());
    socket.on('close', () => {
      this.sockets.delete(socket);
      other.end();
    });
  }
}
