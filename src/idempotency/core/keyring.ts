import {
  createCipheriv,
  createDecipheriv,
  createHmac,
  createSecretKey,
  hash,
  hkdfSync,
  randomBytes,
  type KeyObject,
} from 'node:crypto';

export const SECRET_ID_LENGTH = 8;
const DIGEST_LENGTH = 22;
const NONCE_BYTES = 12;
const TAG_BYTES = 16;

/** Makes digests. Its id is stored beside each, to find the same one again. */
export interface Digester {
  readonly id: string;
  /** About 128 bits, as base64url. The label keeps apart equal content of different kinds. */
  digest(label: string, content: string | Buffer): string;
}

const PLAIN: Digester = {
  id: '',
  digest: (label, content) =>
    hash('sha256', labelled(label, content), 'base64url').slice(0, DIGEST_LENGTH),
};

/** One of `IDEMPOTENCY_SECRETS`, with a key of its own derived for each use. */
export class Secret implements Digester {
  readonly id: string;
  private readonly digestKey: KeyObject;
  private readonly sealKey: KeyObject;

  constructor(text: string) {
    const derive = (use: string): Buffer =>
      Buffer.from(hkdfSync('sha256', text, '', `onceward ${use}`, 32));
    this.id = derive('id').toString('base64url').slice(0, SECRET_ID_LENGTH);
    this.digestKey = createSecretKey(derive('digest'));
    this.sealKey = createSecretKey(derive('seal'));
  }

  digest(label: string, content: string | Buffer): string {
    const hmac = createHmac('sha256', this.digestKey).update(labelled(label, content));
    return hmac.digest('base64url').slice(0, DIGEST_LENGTH);
  }

  /** AES-256-GCM, as nonce, ciphertext and tag. It opens only with the same `boundTo`. */
  seal(content: Buffer, boundTo: Buffer): Buffer {
    const nonce = randomBytes(NONCE_BYTES);
    const cipher = createCipheriv('aes-256-gcm', this.sealKey, nonce).setAAD(boundTo);
    return Buffer.concat([nonce, cipher.update(content), cipher.final(), cipher.getAuthTag()]);
  }

  open(sealed: Buffer, boundTo: Buffer): Buffer | undefined {
    try {
      const nonce = sealed.subarray(0, NONCE_BYTES);
      const decipher = createDecipheriv('aes-256-gcm', this.sealKey, nonce, {
        authTagLength: TAG_BYTES,
      });
      decipher.setAAD(boundTo).setAuthTag(sealed.subarray(-TAG_BYTES));
      const content = decipher.update(sealed.subarray(NONCE_BYTES, -TAG_BYTES));
      return Buffer.concat([content, decipher.final()]);
    } catch {
      return undefined;
    }
  }
}

/** The secrets in force. New records use the first; an older record is read with its own. */
export class Keyring {
  private readonly secrets: readonly Secret[];

  constructor(texts: readonly string[]) {
    this.secrets = texts.map((text) => new Secret(text));
  }

  get sealer(): Secret | undefined {
    return this.secrets[0];
  }

  get digester(): Digester {
    return this.secrets[0] ?? PLAIN;
  }

  get older(): readonly Secret[] {
    return this.secrets.slice(1);
  }

  secretWithId(id: string): Secret | undefined {
    return this.secrets.find((secret) => secret.id === id);
  }

  digesterWithId(id: string): Digester | undefined {
    return id === PLAIN.id ? PLAIN : this.secretWithId(id);
  }
}

function labelled(label: string, content: string | Buffer): string | Buffer {
  if (typeof content === 'string') return `${label}:${content}`;
  return Buffer.concat([Buffer.from(`${label}:`), content]);
}
