import type { ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import { networkOf } from '../http/client-address.js';

export interface ConnectionLimits {
  readonly idlePerAddress: number;
  /** Unanswered requests on one connection. */
  readonly pipelined: number;
}

interface Connection {
  readonly address: string;
  readonly responses: Set<ServerResponse>;
}

/**
 * Knows each connection's unanswered requests. One without any is idle, even if part of a request's
 * headers has come. An address with too many of those loses its oldest, and so can always connect.
 */
export class Connections {
  private readonly all = new WeakMap<Socket, Connection>();
  /** By address, oldest first. */
  private readonly idle = new Map<string, Set<Socket>>();

  constructor(private readonly limits: ConnectionLimits) {}

  add(socket: Socket): void {
    const address = networkOf(socket.remoteAddress) ?? 'unknown';
    const responses = new Set<ServerResponse>();
    this.all.set(socket, { address, responses });
    this.markIdle(socket, address);
    socket.once('close', () => {
      this.unmarkIdle(socket, address);
      // Counts, metrics and logs rely on `close`. Node emits none for a response that is still queued.
      for (const response of responses) if (!response.socket) response.destroy().emit('close');
    });
  }

  /**
   * False if the connection is not to be served. Call it as the request arrives: a keyed request's
   * socket is later a stand-in that never closes.
   */
  begin(socket: Socket, response: ServerResponse): boolean {
    const connection = this.all.get(socket);
    if (!connection || socket.destroyed) return false;
    const { address, responses } = connection;
    if (responses.size >= this.limits.pipelined) {
      socket.destroy();
      return false;
    }
    this.unmarkIdle(socket, address);
    responses.add(response);
    response.once('close', () => {
      responses.delete(response);
      if (responses.size === 0 && !socket.destroyed) this.markIdle(socket, address);
    });
    return true;
  }

  /** Whether anything else that is written to the socket would land inside a response. */
  isAnswering(socket: Socket): boolean {
    return [...(this.all.get(socket)?.responses ?? [])].some(({ headersSent }) => headersSent);
  }

  private markIdle(socket: Socket, address: string): void {
    const sockets = this.idle.get(address) ?? new Set();
    this.idle.set(address, sockets.add(socket));
    if (sockets.size <= this.limits.idlePerAddress) return;
    const [oldest = socket] = sockets;
    sockets.delete(oldest);
    oldest.destroy();
  }

  private unmarkIdle(socket: Socket, address: string): void {
    const sockets = this.idle.get(address);
    if (sockets?.delete(socket) && sockets.size === 0) this.idle.delete(address);
  }
}
