export declare const SECRET_ID_LENGTH = 8;
/** Makes digests. Its id is stored beside each, to find the same one again. */
export interface Digester {
  readonly id: string;
  /** About 128 bits, as base64url. The label keeps apart equal content of different kinds. */
  digest(label: string, content: string | Buffer): string;
}
/** One of `IDEMPOTENCY_SECRETS`, with a key of its own derived for each use. */
export declare class Secret implements Digester {
  readonly id: string;
  private readonly digestKey;
  private readonly sealKey;
  constructor(text: string);
  digest(label: string, content: string | Buffer): string;
  /** AES-256-GCM, as nonce, ciphertext and tag. It opens only with the same `boundTo`. */
  seal(content: Buffer, boundTo: Buffer): Buffer;
  open(sealed: Buffer, boundTo: Buffer): Buffer | undefined;
}
/** The secrets in force. New records use the first; an older record is read with its own. */
export declare class Keyring {
  private readonly secrets;
  constructor(texts: readonly string[]);
  get sealer(): Secret | undefined;
  get digester(): Digester;
  get older(): readonly Secret[];
  secretWithId(id: string): Secret | undefined;
  digesterWithId(id: string): Digester | undefined;
}
