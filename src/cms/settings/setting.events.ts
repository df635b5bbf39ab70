/** The saved text of each setting, by name. An empty one goes back to its default. */
export type SavedValues = ReadonlyMap<string, string>;

declare module '../platform/events/write-events.js' {
  interface Writes {
    /** One for each setting. */
    'config.update': object;
  }
}
