import { randomBytes, scrypt, timingSafeEqual } from 'node:crypto';
import { FairSemaphore } from '../platform/admission/fair-semaphore.js';

/** One of OWASP's settings for scrypt. Each hash names its own, so these can be raised. */
const COST = { N: 2 ** 15, r: 8, p: 3 };
const KEY_BYTES = 32;
/** Sign-ins wait in one queue, which the limit on failed ones keeps short. */
const SIGN_INS = 'sign-ins';

/** Of libuv's four threads, one stays free for DNS, files and decompression. */
const queue = new FairSemaphore({ name: 'password hashes', capacity: 3, tenantShare: 1 });

/** Gives `scrypt$N$r$p$salt$key`. `client` is the queue to wait in, such as a tenant's id. */
export async function hashPassword(password: string, client = SIGN_INS): Promise<string> {
  const salt = randomBytes(16).toString('base64url');
  const key = await queue.run(client, () => derive(password, salt, COST));
  return ['scrypt', COST.N, COST.r, COST.p, salt, key.toString('base64url')].join('$');
}

/** Takes as long without a hash as with one, so that timing doesn't tell which emails exist. */
export async function verifyPassword(password: string, hash: string | undefined): Promise<boolean> {
  if (hash === undefined) {
    await hashPassword(password);
    return false;
  }
  const [, N, r, p, salt = '', key = ''] = hash.split('$');
  const cost = { N: Number(N), r: Number(r), p: Number(p) };
  const derived = await queue.run(SIGN_INS, () => derive(password, salt, cost));
  return timingSafeEqual(derived, Buffer.from(key, 'base64url'));
}

function derive(password: string, salt: string, cost: typeof COST): Promise<Buffer> {
  const options = { ...cost, maxmem: 256 * cost.N * cost.r };
  return new Promise((resolve, reject) => {
    // Keyboards differ in how they compose an accented letter.
    scrypt(password.normalize('NFKC'), salt, KEY_BYTES, options, (error, key) =>
      error ? reject(error) : resolve(key),
    );
  });
}
