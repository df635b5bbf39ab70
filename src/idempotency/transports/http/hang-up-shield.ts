import { EventEmitter } from 'node:events';
import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import type { Readable } from 'node:stream';

type Listener = (...args: unknown[]) => void;
type Emission = [event: string | symbol, ...rest: unknown[]];

interface Emitting {
  emit: (...args: Emission) => boolean;
}

/**
 * The fields that Node sets on a response when its connection closes. `_closed` is private, but
 * `pipeline()` and `finished()` read it: the tests of a stream after a hang-up fail without it.
 */
interface Closable {
  destroyed: boolean;
  _closed: boolean;
  socket: Socket | null;
}

const LISTENER_METHODS = new Set<PropertyKey>([
  'on',
  'once',
  'addListener',
  'off',
  'removeListener',
]);

/**
 * Keeps a route from learning that its client has hung up, until its answer is recorded. Nest and
 * Node's streams drop an observable or a stream as soon as the response or its socket closes, and
 * then a write that has run would have no answer for the retry.
 */
export class HangUpShield implements ProxyHandler<Socket> {
  /** The stream that is piped into the response, if one is. */
  source?: Readable;
  private raised = true;
  private responseClosed = false;
  private closeListeners?: EventEmitter;
  private readonly socket: Socket;
  private readonly proxy: Socket;
  private readonly patch: MethodPatch<Emitting>;

  constructor(
    private readonly request: IncomingMessage,
    private readonly response: ServerResponse,
    private readonly onHangUp: () => void,
  ) {
    this.socket = request.socket;
    this.proxy = new Proxy(this.socket, this);
    this.swapSocket(this.socket, this.proxy);
    this.patch = new MethodPatch<Emitting>(response, { emit: (...args) => this.emit(args) });
    if (response.destroyed) this.hideClose();
  }

  get clientGone(): boolean {
    return this.socket.destroyed;
  }

  /** Gives the real socket back, for the answer to be written to. */
  uncover(): void {
    this.swapSocket(this.proxy, this.socket);
  }

  /** Stops hiding a hang-up, and emits the `close` event of one that was hidden. */
  lower(): void {
    if (!this.raised) return;
    this.raised = false;
    if (!this.closeListeners) this.patch.restore();
    if (!this.responseClosed) return;
    this.setClosed(true);
    this.response.emit('close');
  }

  /** The proxy acts as the socket, except that it never seems to close. */
  get(socket: Socket, name: PropertyKey): unknown {
    if (this.raised && name === 'destroyed') return false;
    if (this.raised && name === 'writable') return true;
    const member: unknown = Reflect.get(socket, name);
    if (typeof member !== 'function' || name === 'constructor') return member;
    if (!LISTENER_METHODS.has(name)) return member.bind(socket);
    return (event: string, listener: Listener): Socket => {
      const hidden = event === 'close' || event === 'error';
      if (hidden && this.raised) this.closeListeners ??= new EventEmitter();
      const emitter = (hidden && this.closeListeners) || socket;
      Reflect.apply(Reflect.get(emitter, name) as Listener, emitter, [event, listener]);
      return this.proxy;
    };
  }

  private emit(args: Emission): boolean {
    const [event, subject] = args;
    if (event === 'pipe') this.source = subject as Readable;
    if (event === 'close' && this.raised) return this.hideClose();
    if (event === 'close' && this.socket.destroyed) this.closeListeners?.emit('close');
    return this.patch.original.emit.apply(this.response, args);
  }

  private hideClose(): boolean {
    this.responseClosed = true;
    this.setClosed(false);
    this.onHangUp();
    return false;
  }

  private setClosed(closed: boolean): void {
    const response = this.response as unknown as Closable;
    response.destroyed = response._closed = closed;
  }

  private swapSocket(from: Socket, to: Socket): void {
    const response = this.response as unknown as Closable;
    for (const holder of [this.request, response]) {
      // HTTP/2's can't be replaced, and only stands for its stream anyway.
      if (holder.socket === from) Reflect.set(holder, 'socket', to);
    }
  }
}

/**
 * Replaces some of a response's methods for a while. Nest keeps each response until a full garbage collection, and
 * with it all that its methods can reach, so they are restored as soon as possible. The
 * recorder's test shows it kept alive otherwise.
 */
export class MethodPatch<Methods extends object> {
  /** The methods that were replaced. */
  readonly original = {} as Methods;

  constructor(
    private readonly target: Methods,
    private readonly methods: Methods,
  ) {
    for (const name in methods) {
      this.original[name] = target[name];
      target[name] = methods[name];
    }
  }

  /** Restores the methods, except one that other code has wrapped since: that one must go on working. */
  restore(): void {
    const { target, methods, original } = this;
    for (const name in methods) if (target[name] === methods[name]) target[name] = original[name];
  }
}
