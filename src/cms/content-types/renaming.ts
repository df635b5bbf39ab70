import { idMemberOf, isBelongsTo, memberNamesOf } from './content-type.model.js';
import type { ContentType, Rename } from './content-type.model.js';

/** Where stored members go when fields are renamed. All move at once, so two names can swap. */
export class Renaming {
  /** The new name of each member that moves, by its old one. */
  readonly moves = new Map<string, string>();
  /**
   * Names that a renamed field takes over. What a revision still holds under one is set aside, as
   * `<name>:<version of the type>`, which no field can be called.
   */
  readonly displaced = new Set<string>();

  constructor(
    readonly renames: readonly Rename[],
    before: ContentType,
  ) {
    for (const { from, to } of renames) {
      this.moves.set(from.name, to.name);
      if (isBelongsTo(from) && isBelongsTo(to)) this.moves.set(idMemberOf(from), idMemberOf(to));
    }
    for (const name of renames.flatMap(({ to }) => memberNamesOf(to))) {
      if (this.moves.has(name)) continue;
      this.displaced.add(name);
      this.moves.set(name, `${name}:${before.version}`);
    }
  }

  /** The type without the fields that lose their values or their name. */
  remainderOf(type: ContentType): ContentType {
    return { ...type, fields: type.fields.filter(({ name }) => !this.moves.has(name)) };
  }
}
