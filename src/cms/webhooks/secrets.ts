import { randomBytes } from 'node:crypto';

const OVERLAP_MS = 24 * 3_600_000;
/** Each one adds a signature to every request. */
const MAX_RETIRED = 5;

/** As they are stored. */
export interface Secrets {
  secret: string;
  /** A JSON array of {@link Retired}, the latest first. */
  retired_secrets: string;
}

interface Retired {
  readonly secret: string;
  readonly until: string;
}

export function firstSecrets(): Secrets {
  return { secret: `whsec_${randomBytes(32).toString('base64')}`, retired_secrets: '[]' };
}

/** Earlier ones keep their time, so that a second rotation doesn't cut off a receiver. */
export function rotated(secrets: Secrets): Secrets {
  const until = new Date(Date.now() + OVERLAP_MS).toISOString();
  const retired = [{ secret: secrets.secret, until }, ...stillSigning(secrets)];
  return { ...firstSecrets(), retired_secrets: JSON.stringify(retired.slice(0, MAX_RETIRED)) };
}

export function signingSecrets(secrets: Secrets): string[] {
  return [secrets.secret, ...stillSigning(secrets).map(({ secret }) => secret)];
}

function stillSigning({ retired_secrets }: Secrets): Retired[] {
  return (JSON.parse(retired_secrets) as Retired[]).filter(
    ({ until }) => Date.parse(until) > Date.now(),
  );
}
