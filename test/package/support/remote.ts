import { randomUUID } from 'node:crypto';
import type { Running } from './project.js';

/** A process of fixtures/host, which does what it is asked by message. */
export class Remote {
  private readonly calls = new Map<string, (reply: any) => void>();

  constructor(readonly child: Running) {
    child.on('message', (reply: any) => this.calls.get(reply.id)?.(reply));
    child.on('exit', (code, signal) => {
      const error = `It ended with ${signal ?? code}:\n${child.output}`;
      for (const settle of this.calls.values()) settle({ error });
    });
  }

  call(command: string, ...args: unknown[]): Promise<any> {
    const id = randomUUID();
    return new Promise((resolve, reject) => {
      this.calls.set(id, ({ result, error }) => {
        this.calls.delete(id);
        if (error === undefined) resolve(result);
        else reject(new Error(error));
      });
      this.child.send({ id, command, args }, (error) => error && reject(error));
    });
  }
}
