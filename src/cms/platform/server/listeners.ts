import { once } from 'node:events';
import { createServer, IncomingMessage, ServerResponse } from 'node:http';
import type { RequestListener, Server } from 'node:http';
import type { AddressInfo, Socket } from 'node:net';
import { Injectable } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import type { Express } from 'express';
import { Config } from '../config/config.js';
import { BootError, messageOf } from '../errors/boot.error.js';
import { Connections } from './connections.js';
import {
  answerToUnreadable,
  HEADERS_TIMEOUT_MS,
  REQUEST_TIMEOUT_MS,
} from './unreadable-request.js';

export type Api = 'admin' | 'content';

const VARIABLES = { admin: 'ADMIN_LISTEN_ADDR', content: 'API_LISTEN_ADDR' } as const;

const CONNECTION_LIMITS = { idlePerAddress: 4096, pipelined: 128 };

const contentSockets = new WeakSet<Socket>();

/** The API on whose port a request arrived. */
export function apiOf(request: IncomingMessage): Api {
  return contentSockets.has(request.socket) ? 'content' : 'admin';
}

/** The two HTTP servers in front of the one application. */
@Injectable()
export class Listeners {
  private readonly application: Express;
  private readonly servers: Record<Api, Server>;
  private readonly connections = new Connections(CONNECTION_LIMITS);
  private readonly running = new Set<ServerResponse>();
  private isDraining = false;
  private accepted = 0;

  constructor(
    private readonly config: Config,
    adapterHost: HttpAdapterHost,
  ) {
    this.application = adapterHost.httpAdapter.getInstance<Express>();
    const classes = messageClassesOf(this.application);
    this.servers = {
      admin: this.createServer(classes),
      content: this.createServer(classes).on('connection', (socket) => contentSockets.add(socket)),
    };
  }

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

  async open(): Promise<void> {
    const faults = [await this.listen('admin'), await this.listen('content')];
    if (faults.some(Boolean)) throw new BootError(faults.filter((fault) => fault !== undefined));
  }

  /** An address at which this machine reaches the API. */
  urlOf(api: Api): string {
    const { address, port } = this.servers[api].address() as AddressInfo;
    if (address === '0.0.0.0' || address === '::') return `http://localhost:${port}`;
    return `http://${address.includes(':') ? `[${address}]` : address}:${port}`;
  }

  /** Where a socket reaches this very process. A name could lead to another on the same port. */
  addressOf(api: Api): { host: string; port: number } {
    const { address, port } = this.servers[api].address() as AddressInfo;
    return { host: address === '0.0.0.0' || address === '::' ? '127.0.0.1' : address, port };
  }

  /** Keeps serving, but ends each connection after its response, so that clients move on. */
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

  private createServer(classes: MessageClasses): Server {
    const server = createServer({
      ...classes,
      keepAliveTimeout: this.config.get('KEEP_ALIVE_TIMEOUT'),
      headersTimeout: HEADERS_TIMEOUT_MS,
      requestTimeout: REQUEST_TIMEOUT_MS,
    });
    // Their size is limited. Past a count Node would drop headers, a key among them, in silence.
    server.maxHeadersCount = 0;
    server.timeout = this.config.get('STALL_TIMEOUT');
    server.on('connection', (socket) => {
      this.accepted += 1;
      this.connections.add(socket);
    });
    return server.on('clientError', (error, socket) => {
      const mayAnswer = socket.writable && !this.connections.isAnswering(socket as Socket);
      if (mayAnswer) socket.write(answerToUnreadable(error));
      socket.destroy();
    });
  }

  /** Gives the fault, if there is one. */
  private async listen(api: Api): Promise<string | undefined> {
    const address = this.config.get(VARIABLES[api]);
    const serve: RequestListener = (request, response) => {
      if (!this.connections.begin(request.socket, response)) return;
      if (this.isDraining) response.shouldKeepAlive = false;
      this.running.add(response);
      response.once('close', () => this.running.delete(response)).on('timeout', dropIfUnread);
      this.application(request, response);
    };
    // `100 Continue` is left to whoever reads the body, so that a refusal comes in its place.
    const server = this.servers[api].on('request', serve).on('checkContinue', serve);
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

/** A connection is also silent while its request runs, and that is not the client's doing. */
function dropIfUnread(socket: Socket): void {
  if (socket.writableLength > 0) socket.resetAndDestroy();
}

interface MessageClasses {
  readonly IncomingMessage: typeof IncomingMessage;
  readonly ServerResponse: typeof ServerResponse;
}

/**
 * Classes whose instances have the application's prototypes from the start. Express would otherwise
 * swap those of every request and response, after which V8's inline caches miss on both.
 */
function messageClassesOf(application: Express): MessageClasses {
  const base = application.request;
  class Request extends IncomingMessage {
    private parsedQuery: unknown = undefined;

    /** Express parses it anew for each guard and argument that asks. */
    get query(): unknown {
      return (this.parsedQuery ??= Reflect.get(base, 'query', this));
    }
  }
  class Response<R extends IncomingMessage> extends ServerResponse<R> {}
  Object.assign(application, {
    request: Object.setPrototypeOf(Request.prototype, base) as unknown,
    response: Object.setPrototypeOf(Response.prototype, application.response) as unknown,
  });
  return { IncomingMessage: Request, ServerResponse: Response };
}
