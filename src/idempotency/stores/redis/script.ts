import { createHash } from 'node:crypto';
import type { Writable } from 'node:stream';
import { Command, type Cluster, type Redis } from 'ioredis';

export type RedisClient = Redis | Cluster;
export type ScriptArgument = string | number | Buffer;

/** A Lua script that answers with a `Reply`, in which every string is a Buffer. */
export class Script<Reply> {
  readonly sha: string;
  /** The connections over which Redis has been given the source. */
  sentOver = new WeakSet<Writable>();

  constructor(readonly source: string) {
    this.sha = createHash('sha1').update(source).digest('hex');
  }

  run(client: RedisClient, keys: readonly string[], args: ScriptArgument[]): Promise<Reply> {
    return client.sendCommand(new ScriptCommand(this, keys, args)) as Promise<Reply>;
  }

  /** Whether the error says that Redis has dropped its scripts. If so, the next call brings this one. */
  wasDropped(error: unknown): boolean {
    const dropped = error instanceof Error && error.message.startsWith('NOSCRIPT');
    if (dropped) this.sentOver = new WeakSet();
    return dropped;
  }
}

class ScriptCommand extends Command {
  constructor(
    private readonly script: Script<unknown>,
    keys: readonly string[],
    args: ScriptArgument[],
  ) {
    // Given the arguments, ioredis would flatten them, which costs more than all else that it does.
    super('evalsha');
    this.args = [script.sha, keys.length, ...keys, ...args];
    this.stringifyArguments();
  }

  /** ioredis calls this just before it writes, which is when a Cluster has chosen the socket. */
  override toWritable(socket: Writable): string | Buffer {
    // The first call carries the source, so that it needs no second try and keeps its place in line.
    if (!this.script.sentOver.has(socket)) {
      this.script.sentOver.add(socket);
      this.name = 'eval';
      this.args[0] = this.script.source;
    }
    // All that one turn of the event loop sends goes out in one write.
    if (socket.writableCorked === 0) {
      socket.cork();
      setImmediate(uncork, socket);
    }
    return encode(this.name, this.args as (string | Buffer)[]);
  }
}

function uncork(socket: Writable): void {
  socket.uncork();
}

/** Redis's protocol. Given one Buffer, ioredis would make another of each piece of text around it. */
function encode(name: string, args: (string | Buffer)[]): string | Buffer {
  const buffers: Buffer[] = [];
  let text = `*${args.length + 1}\r\n$${name.length}\r\n${name}\r\n`;
  for (const arg of args) {
    if (typeof arg === 'string') {
      text += `$${Buffer.byteLength(arg)}\r\n${arg}\r\n`;
    } else {
      buffers.push(Buffer.from(`${text}$${arg.length}\r\n`), arg);
      text = '\r\n';
    }
  }
  return buffers.length === 0 ? text : Buffer.concat([...buffers, Buffer.from(text)]);
}
