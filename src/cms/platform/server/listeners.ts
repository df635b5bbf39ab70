import { once } from 'node:events';
import { createServer } from 'node:http';
import type { IncomingMessage, RequestListener, Server, ServerResponse } from 'node:http';
import type { AddressInfo, Socket } from 'node:net';
import { Injectable } from '@nestjs/common';
import { Config } from '../config/config.js';
import { BootError, messageOf } from '../errors/boot.error.js';
import { closeWithConnection } from './pipelined-responses.js';

export type Api = 'admin' | 'content';

const VARIABLES = { admin: 'ADMIN_LISTEN_ADDR', content: 'API_LISTEN_ADDR' } as const;

/** Longer than the 60 s of common load balancers, so that they are the ones to hang up. */
const KEEP_ALIVE_MS = 65_000;

const contentSockets = new WeakSet<Socket>();

/** The API on whose port a request arrived. */
export function apiOf(request: IncomingMessage): Api {
  return contentSockets.has(request.socket) ? 'content' : 'admin';
}

/** The two HTTP servers in front of the one application. */
@Injectable()
export class Listeners {
  private readonly servers: Record<Api, Server> = {
    admin: createServer({ keepAliveTimeout: KEEP_ALIVE_MS }),
    content: createServer({ keepAliveTimeout: KEEP_ALIVE_MS }).on('connection', (socket) =>
      contentSockets.add(socket),
    ),
  };
  private readonly running = new Set<ServerResponse>();
  private isDraining = false;
  private accepted = 0;

  constructor(private readonly config: Config) {}

  get draining(): boolean {
    return this.isDraining;
  }

  /** Requests on both ports that have not been answered, and whose client is still there. */
  get requestsInFlight(): number {
    return this.running.size;
  }

  /** On both ports, since the start. */
  get connectionsAccepted(): number {
    return this.accepted;
  }

  async open(application: RequestListener): Promise<void> {
    const faults = [
      await this.listen('admin', application),
      await this.listen('content', application),
    ];
    if (faults.some(Boolean)) throw new BootError(faults.filter((fault) => fault !== undefined));
  }

  /** An address at which this machine reaches the API. */
  urlOf(api: Api): string {
    const { address, port } = this.servers[api].address() as AddressInfo;
    if (address === '0.0.0.0' || address === '::') return `http://localhost:${port}`;
    return `http://${address.includes(':') ? `[${address}]` : address}:${port}`;
  }

  /** Keeps serving, but ends each connection after its answer, so that clients move on. */
  drain(): void {
    this.isDraining = true;
    for (const response of this.running) response.shouldKeepAlive = false;
  }

  stopAccepting(): void {
    for (const server of Object.values(this.servers)) server.close();
  }

  closeConnections(): void {
    for (const server of Object.values(this.servers)) server.closeAllConnections();
  }

  /** Gives the fault, if there is one. */
  private async listen(api: Api, application: RequestListener): Promise<string | undefined> {
    const address = this.config.get(VARIABLES[api]);
    const server = this.servers[api].on('request', (request, response) => {
      if (this.isDraining) response.shouldKeepAlive = false;
      this.running.add(response);
      response.once('close', () => this.running.delete(response));
      closeWithConnection(response, request.socket);
      application(request, response);
    });
    server.on('connection', () => (this.accepted += 1));
    try {
      await once(server.listen({ ...address, backlog: 4096 }), 'listening');
      return undefined;
    } catch (error) {
      const inUse = (error as NodeJS.ErrnoException).code === 'EADDRINUSE';
      const cause = inUse ? 'the port is already in use' : messageOf(error);
      return `${VARIABLES[api]}: can't listen on ${address.host ?? ''}:${address.port}: ${cause}`;
    }
  }
}
