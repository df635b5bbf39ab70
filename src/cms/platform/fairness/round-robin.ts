/** A line for each client. The lines are served in turn, and each in the order of arrival. */
export class RoundRobin<T> {
  private readonly lines = new Map<string, T[]>();

  get isEmpty(): boolean {
    return this.lines.size === 0;
  }

  firstOf(client: string): T | undefined {
    return this.lines.get(client)?.[0];
  }

  push(client: string, item: T): void {
    const line = this.lines.get(client);
    if (line) line.push(item);
    else this.lines.set(client, [item]);
  }

  /** False if the item is not waiting. */
  remove(client: string, item: T): boolean {
    const line = this.lines.get(client) ?? [];
    const at = line.indexOf(item);
    if (at === -1) return false;
    line.splice(at, 1);
    if (line.length === 0) this.lines.delete(client);
    return true;
  }

  /** Takes from the next client that may be served, which then goes to the back. */
  shift(mayServe: (client: string) => boolean = () => true): T | undefined {
    for (const [client, line] of this.lines) {
      if (!mayServe(client)) continue;
      this.lines.delete(client);
      if (line.length > 1) this.lines.set(client, line);
      return line.shift();
    }
    return undefined;
  }
}
