const KEY_IN_FORCE = Symbol('idempotency key');

interface Carrier {
  [KEY_IN_FORCE]?: string;
}

/** `carrier` is what the transport makes anew for each call and hands to the handler's decorators. */
export function putKeyInForce(carrier: object, key: string): void {
  (carrier as Carrier)[KEY_IN_FORCE] = key;
}

export function keyInForce(carrier: unknown): string | undefined {
  return (carrier as Carrier | undefined)?.[KEY_IN_FORCE];
}
