import type { ScopedKey } from '../../ports/model.js';
import type { KeyNames } from './key-names.js';
import type { RedisLink } from './link.js';
import type { Script, ScriptArgument } from './script.js';

/** A script that answers for each of its keys: with a `Reply`, or with an error's text in a list. */
export type BatchScript<Reply> = Script<(Reply | [error: Buffer])[]>;

/** Larger batches save little more, and keep Redis from its other clients. */
const MAX_CALLS = 32;
const MAX_BYTES = 1024 * 1024;

interface Caller<Reply> {
  readonly resolve: (reply: Reply) => void;
  readonly reject: (error: unknown) => void;
}

interface Batch<Reply> {
  /** By key. A script reads all its records first, so it can't take one key twice. */
  readonly callers: Map<string, Caller<Reply>>;
  readonly keys: string[];
  readonly args: ScriptArgument[];
  bytes: number;
}

/** Makes one call of a script out of a tenant's calls in one turn of the event loop. */
export class Batcher<Reply> {
  private readonly batches = new Map<KeyNames, Batch<Reply>>();

  constructor(
    private readonly link: RedisLink,
    private readonly script: BatchScript<Reply>,
  ) {}

  call(names: KeyNames, id: ScopedKey, args: ScriptArgument[], bytes = 0): Promise<Reply> {
    const batch = this.batchFor(names, id.key);
    batch.keys.push(...names.ofKey(id));
    batch.args.push(...args);
    batch.bytes += bytes;
    return new Promise((resolve, reject) => batch.callers.set(id.key, { resolve, reject }));
  }

  /** Sends what waits, so that a command that is sent next stays behind it. */
  readonly flush = (): void => {
    for (const batch of this.batches.values()) this.send(batch);
    this.batches.clear();
  };

  private batchFor(names: KeyNames, key: string): Batch<Reply> {
    const open = this.batches.get(names);
    if (open) {
      const { callers, bytes } = open;
      if (callers.size < MAX_CALLS && bytes < MAX_BYTES && !callers.has(key)) return open;
      this.send(open);
    } else if (this.batches.size === 0) {
      setImmediate(this.flush);
    }
    const batch: Batch<Reply> = {
      callers: new Map(),
      keys: [...names.indexes],
      args: [],
      bytes: 0,
    };
    this.batches.set(names, batch);
    return batch;
  }

  private send({ callers, keys, args }: Batch<Reply>): void {
    this.link.run(this.script, keys, args).then(
      (replies) => {
        let place = 0;
        for (const { resolve, reject } of callers.values()) {
          const reply = replies[place++];
          if (Array.isArray(reply)) reject(new Error(reply[0].toString()));
          else resolve(reply as Reply);
        }
      },
      (error: unknown) => callers.forEach(({ reject }) => reject(error)),
    );
  }
}
