import { createHash } from 'node:crypto';

export type ScriptArgument = string | number | Buffer;

/** A host's client may be set to give every number as text. */
export type Integer = number | string;

/** A Lua script that answers with a `Reply`, in which every string is a Buffer. */
export class Script<Reply> {
  /** Only a type. */
  declare readonly reply: Reply;
  readonly sha: string;

  constructor(readonly source: string) {
    this.sha = createHash('sha1').update(source).digest('hex');
  }
}

/** Whether the error says that Redis doesn't have the script, and so has not run it. */
export function isUnknownScript(error: unknown): boolean {
  return error instanceof Error && error.message.startsWith('NOSCRIPT');
}
