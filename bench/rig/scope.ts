interface Stoppable {
  stop(): unknown;
}

/** Owns the servers and connections of one measurement, and stops them however it ends. */
export class Scope {
  private static readonly open = new Set<Scope>();
  private readonly owned: Stoppable[] = [];

  static async run<T>(work: (scope: Scope) => Promise<T>): Promise<T> {
    const scope = new Scope();
    Scope.open.add(scope);
    try {
      return await work(scope);
    } finally {
      await scope.close();
      Scope.open.delete(scope);
    }
  }

  static async closeAll(): Promise<void> {
    await Promise.allSettled([...Scope.open].map((scope) => scope.close()));
  }

  own<T extends Stoppable>(resource: T): T {
    this.owned.push(resource);
    return resource;
  }

  private async close(): Promise<void> {
    while (this.owned.length > 0) await this.owned.pop()?.stop();
  }
}
