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
    this.unsaved.delete(name);
    try {
      this.area().removeItem(PREFIX + name);
    } catch {
      // Storage is blocked, so it holds nothing.
    }
  }

  names(): string[] {
    try {
      const keys = Object.keys(this.area()).filter((key) => key.startsWith(PREFIX));
      return [...this.unsaved.keys(), ...keys.map((key) => key.slice(PREFIX.length))];
    } catch {
      return [...this.unsaved.keys()];
    }
  }
}

export const browserStorage = new JsonStorage(() => localStorage);
export const tabStorage = new JsonStorage(() => sessionStorage);
