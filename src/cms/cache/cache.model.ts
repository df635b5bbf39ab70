/** What an answer depends on, as it stood before the answer's query. */
export interface Basis {
  readonly tenantId: string;
  readonly sources: readonly string[];
  readonly generations: string;
}

export interface CachedAnswer {
  readonly basis: Basis;
  readonly body: Buffer;
  readonly etag: string;
  /** Express's, by which the metrics label a request. */
  readonly route: unknown;
}
