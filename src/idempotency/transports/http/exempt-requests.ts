const exempt = new WeakSet<object>();

/** Has one request run as if its route ignored keys: none is honoured, and none is generated. */
export function exemptFromKeys(request: object): void {
  exempt.add(request);
}

export function isExemptFromKeys(request: object): boolean {
  return exempt.has(request);
}
