export type ScriptArgument = string | number | Buffer;
/** A host's client may be set to give every number as text. */
export type Integer = number | string;
/** A Lua script that answers with a `Reply`, in which every string is a Buffer. */
export declare class Script<Reply> {
  readonly source: string;
  /** Only a type. */
  readonly reply: Reply;
  readonly sha: string;
  constructor(source: string);
}
/** Whether the error says that Redis doesn't have the script, and so has not run it. */
export declare function isUnknownScript(error: unknown): boolean;
