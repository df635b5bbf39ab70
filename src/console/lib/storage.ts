/** The version is part of each name, so a later format never misreads an earlier one. */
const PREFIX = 'onceward.v1.';

/** JSON in Web Storage. Where the browser refuses to store, values last as long as the page. */
class JsonStorage {
  private readonly unsaved = new Map<string, unknown>();

  constructor(private readonly area: () => Storage) {}

  read(name: string): unknown {
    if (this.unsaved.has(name)) return this.unsaved.get(name);
    try {
      return JSON.parse(this.area().getItem(PREFIX + name) ?? 'null') ?? undefined;
    } catch {
      return undefined;
    }
  }

  write(name: string, value: unknown): void {
    try {
      this.area().setItem(PREFIX + name, JSON.stringify(value));
      this.unsaved.delete(name);
    } catch {
      this.unsaved.set(name, value);
    }
  }

  remove(name: string): void {
    this.removeWhere((candidate) => candidate === name);
  }

  removeWhere(matches: (name: string) => boolean): void {
    [...this.unsaved.keys()].filter(matches).forEach((name) => this.unsaved.delete(name));
    try {
      Object.keys(this.area())
        .filter((key) => key.startsWith(PREFIX) && matches(key.slice(PREFIX.length)))
        .forEach((key) => this.area().removeItem(key));
    } catch {
      // Storage is blocked, so it holds nothing.
    }
  }
}

export const browserStorage = new JsonStorage(() => localStorage);
export const tabStorage = new JsonStorage(() => sessionStorage);
