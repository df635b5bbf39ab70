import type { Guess } from '../rate-limit/guess-limit.js';
import { verifyPassword } from '../users/passwords.js';
import { emailKey } from '../users/users.repository.js';
import type { CredentialsDto } from './auth.dto.js';

/** Wrong guesses count against one password, on whichever route, so a reset lets its owner in at once. */
export function guessPassword(
  guess: Guess,
  { email, password }: CredentialsDto,
  hash: string | undefined,
): Promise<boolean> {
  return guess(`${emailKey(email)} ${hash ?? ''}`, () => verifyPassword(password, hash));
}
