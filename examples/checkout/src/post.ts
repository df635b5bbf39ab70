const STAND_INS_URL = process.env.STAND_INS_URL ?? 'http://127.0.0.1:3100';
const TIMEOUT_MS = 10_000;

/** Calls the payment provider or the mail server, each of which acts once for a key. */
export async function post<T>(path: string, body: object, key: string): Promise<T> {
  const response = await fetch(STAND_INS_URL + path, {
    method: 'POST',
    headers: { 'Content-Type': 'application/json', 'Idempotency-Key': key },
    body: JSON.stringify(body),
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
  const text = await response.text();
  if (!response.ok) throw new Error(`${path} answered ${response.status}: ${text}`);
  return JSON.parse(text) as T;
}
