import { hash, randomBytes, timingSafeEqual } from 'node:crypto';

/** 256 random bits, in hex: safe in a shell, a URL and a double click. */
export function randomToken(): string {
  return randomBytes(32).toString('hex');
}

/** How a random token is kept. It can't be guessed, so a fast hash is enough. */
export function hashToken(token: string): string {
  return hash('sha256', token, 'hex');
}

/** Compares in constant time. */
export function sameToken(given: string, expected: string): boolean {
  return timingSafeEqual(Buffer.from(hashToken(given)), Buffer.from(hashToken(expected)));
}
