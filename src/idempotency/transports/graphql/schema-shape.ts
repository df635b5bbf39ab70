import type { Revivable, Shape } from '../snapshot.js';

/** As much of `graphql`'s types as is needed here, so that it need not be installed. */
export interface SchemaType {
  readonly name?: string;
  readonly ofType?: SchemaType;
  getFields?(): Record<string, { readonly type: SchemaType }>;
  serialize?(value: unknown): unknown;
  parseValue?(value: unknown): unknown;
}

export interface Schema {
  getType(name: string): SchemaType | undefined;
  getMutationType(): SchemaType | undefined;
  getPossibleTypes(type: SchemaType): readonly SchemaType[];
}

/** A class with `@ObjectType()`. */
export interface ObjectClass {
  readonly name: string;
  readonly target: { readonly prototype: object };
}

/** Tells a snapshot what a schema may read from a result, whatever a repeat will select. */
export class SchemaShapes implements Revivable {
  private readonly shapes = new Map<SchemaType, Shape>();
  private readonly names: Map<object, string>;
  private readonly prototypes: Map<string, object>;

  constructor(
    private readonly schema: Schema,
    classes: readonly ObjectClass[],
  ) {
    this.names = new Map(classes.map(({ name, target }) => [target.prototype, name]));
    this.prototypes = new Map(classes.map(({ name, target }) => [name, target.prototype]));
  }

  of(type: SchemaType): Shape {
    if (type.ofType) return this.of(type.ofType);
    return this.shapes.get(type) ?? (type.serialize ? leafShape(type) : this.objectShape(type));
  }

  nameOf(prototype: object): string | undefined {
    return this.names.get(prototype);
  }

  prototypeOf(name: string): object | undefined {
    return this.prototypes.get(name);
  }

  parse(name: string, value: unknown): unknown {
    return this.schema.getType(name)?.parseValue?.(value) ?? value;
  }

  private objectShape(type: SchemaType): Shape {
    const members = new Map<string, Shape>();
    const shape = { members, isLeaf: false };
    this.shapes.set(type, shape);
    const isAbstract = 'resolveType' in type;
    for (const each of isAbstract ? this.schema.getPossibleTypes(type) : [type]) {
      for (const [name, field] of Object.entries(each.getFields?.() ?? {})) {
        members.set(name, this.of(field.type));
      }
    }
    return shape;
  }
}

function leafShape(type: SchemaType): Shape {
  return {
    members: new Map(),
    isLeaf: true,
    serialize(instance) {
      try {
        const value = type.serialize?.(instance);
        return value === instance || value === null ? undefined : [type.name ?? '', value];
      } catch {
        // The field has a resolver that makes the scalar out of this.
        return undefined;
      }
    },
  };
}
