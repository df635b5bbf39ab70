import { LRUCache } from 'lru-cache';
import { Generations } from './generations.js';

/** Forgetting a generation only ends it. */
const MAX_SOURCES = 100_000;

/** For a process that is the only writer. */
export class MemoryGenerations extends Generations {
  readonly driver = 'memory';
  private begun = 0;
  private readonly tokens = new LRUCache<string, number>({
    maxSize: MAX_SOURCES,
    sizeCalculation: () => 1,
    memoMethod: () => ++this.begun,
  });

  read(sources: readonly string[]): Promise<string> {
    return Promise.resolve(sources.map((source) => this.tokens.memo(source)).join());
  }

  end(source: string): Promise<void> {
    this.tokens.delete(source);
    return Promise.resolve();
  }
}
