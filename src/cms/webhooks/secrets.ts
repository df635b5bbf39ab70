import { createHmac, randomBytes } from 'node:crypto';

const PREFIX = 'whsec_';
const OVERLAP_MS = 24 * 3_600_000;
/** Each one adds a signature to every request. */
const MAX_RETIRED = 5;

export interface Secrets {
  readonly current: string;
  /** The latest first. */
  readonly retired: readonly { readonly secret: string; readonly until: string }[];
}

/** Retired secrets keep their time, so that a second rotation doesn't cut off a receiver. */
export function nextSecrets(before?: Secrets): Secrets {
  const until = new Date(Date.now() + OVERLAP_MS).toISOString();
  const retired = before ? [{ secret: before.current, until }, ...stillSigning(before)] : [];
  return {
    current: PREFIX + randomBytes(32).toString('base64'),
    retired: retired.slice(0, MAX_RETIRED),
  };
}

/** The headers of Standard Webhooks. Its library would copy the body and hash it in JavaScript. */
export function signedHeaders(secrets: Secrets, id: string, body: Buffer): Record<string, string> {
  const timestamp = String(Math.floor(Date.now() / 1000));
  const signing = [secrets.current, ...stillSigning(secrets).map(({ secret }) => secret)];
  const signatures = signing.map((secret) => {
    const hmac = createHmac('sha256', Buffer.from(secret.slice(PREFIX.length), 'base64'));
    return `v1,${hmac.update(`${id}.${timestamp}.`).update(body).digest('base64')}`;
  });
  return {
    'webhook-id': id,
    'webhook-timestamp': timestamp,
    'webhook-signature': signatures.join(' '),
  };
}

function stillSigning({ retired }: Secrets): Secrets['retired'] {
  return retired.filter(({ until }) => Date.parse(until) > Date.now());
}
