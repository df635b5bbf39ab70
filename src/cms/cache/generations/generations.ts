export const CACHE_DRIVERS = ['memory', 'redis'] as const;

export type CacheDriver = (typeof CACHE_DRIVERS)[number];

/**
 * Each source of answers has a generation: a token that never comes round again, and that a write
 * ends. An answer is good for as long as the generations that were read before its query.
 */
export abstract class Generations {
  abstract readonly driver: CacheDriver;

  /** The sources' generations as one text, or undefined while they can't be known. */
  abstract read(sources: readonly string[]): Promise<string | undefined>;

  /** Resolves once no answer that depends on the source will be served. */
  abstract end(source: string): Promise<void>;
}

/** Every answer depends on this one: the tenant itself, and the definitions of its types. */
export const tenantSource = (tenantId: string): string => tenantId;

export const typeSource = (tenantId: string, name: string): string => `${tenantId}:type:${name}`;

export const mediaSource = (tenantId: string): string => `${tenantId}:media`;
