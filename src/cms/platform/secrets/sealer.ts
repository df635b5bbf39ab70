import { createCipheriv, createDecipheriv, hkdfSync, randomBytes } from 'node:crypto';
import type { Config } from '../config/config.js';
import type { InstallSecrets } from './install-secrets.js';

/** A sealed text is `sealed1:<key id>:<nonce, ciphertext and tag in base64url>`. */
const FORMAT = 'sealed1:';
const NONCE_BYTES = 12;
const TAG_BYTES = 16;

interface Key {
  readonly prefix: string;
  readonly bytes: Buffer;
}

/**
 * Encrypts credentials for a text column, with AES-256-GCM. It uses the secrets that seal stored
 * responses: the first of `IDEMPOTENCY_SECRETS` or, without that, the one in the database.
 */
export class Sealer {
  private readonly current: Key;
  private readonly keys: readonly Key[];

  constructor(secrets: readonly string[], installSecret: string) {
    this.current = keyFrom(secrets[0] ?? installSecret);
    this.keys = [...secrets, installSecret].map(keyFrom);
  }

  /** The result opens only for the same `owner`, so it is of no use in another's row. */
  seal(text: string, owner: string): string {
    const nonce = randomBytes(NONCE_BYTES);
    const cipher = createCipheriv('aes-256-gcm', this.current.bytes, nonce);
    cipher.setAAD(Buffer.from(owner));
    const parts = [nonce, cipher.update(text), cipher.final(), cipher.getAuthTag()];
    return this.current.prefix + Buffer.concat(parts).toString('base64url');
  }

  /** Undefined if its secret is gone or it was altered. Text that was never sealed stays as it is. */
  open(stored: string, owner: string): string | undefined {
    if (!stored.startsWith(FORMAT)) return stored;
    const key = this.keys.find(({ prefix }) => stored.startsWith(prefix));
    if (!key) return undefined;
    const sealed = Buffer.from(stored.slice(key.prefix.length), 'base64url');
    try {
      const decipher = createDecipheriv('aes-256-gcm', key.bytes, sealed.subarray(0, NONCE_BYTES), {
        authTagLength: TAG_BYTES,
      });
      decipher.setAAD(Buffer.from(owner)).setAuthTag(sealed.subarray(-TAG_BYTES));
      const text = decipher.update(sealed.subarray(NONCE_BYTES, -TAG_BYTES));
      return Buffer.concat([text, decipher.final()]).toString();
    } catch {
      return undefined;
    }
  }

  /** Seals it with the current secret. It is returned unchanged if it already is, or doesn't open. */
  reseal(stored: string, owner: string): string {
    const text = stored.startsWith(this.current.prefix) ? undefined : this.open(stored, owner);
    return text === undefined ? stored : this.seal(text, owner);
  }
}

export async function createSealer(config: Config, install: InstallSecrets): Promise<Sealer> {
  const secrets = config.textOf('IDEMPOTENCY_SECRETS')?.split(',') ?? [];
  const given = secrets.map((secret) => secret.trim()).filter(Boolean);
  return new Sealer(given, await install.get('idempotency'));
}

function keyFrom(secret: string): Key {
  const derived = Buffer.from(hkdfSync('sha256', secret, '', 'onceward sealed text', 38));
  return {
    prefix: `${FORMAT}${derived.toString('base64url', 32)}:`,
    bytes: derived.subarray(0, 32),
  };
}
