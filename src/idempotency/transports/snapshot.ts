import { types } from 'node:util';
import { causeOf } from '../core/events.js';

/** What a transport knows of the value in one place of a result. */
export interface Shape {
  /** The members that will be read there, be they getters, each with its own shape. */
  readonly members: ReadonlyMap<string, Shape>;
  /** Whether nothing is read below it. */
  readonly isLeaf: boolean;
  /** Keeps an instance that only its own type can take apart, under that type's name. */
  serialize?(instance: object): [name: string, value: unknown] | undefined;
}

/** The classes and types whose instances come back as what they were. */
export interface Revivable {
  nameOf(prototype: object): string | undefined;
  prototypeOf(name: string): object | undefined;
  parse(name: string, value: unknown): unknown;
}

type Members = Record<string, unknown>;

/** Whatever JSON has no form for is `{ $type, $value }`, and so is an object with such members. */
type Tagged =
  | { $type: 'BigInt' | 'Buffer' | 'Number'; $value: string }
  | { $type: 'Date'; $value: string | null }
  | { $type: 'Map' | 'Set'; $value: unknown[] }
  | { $type: 'Ref'; $value: number }
  | { $type: 'Object'; $value: Members; name?: string }
  | { $type: 'Serialized'; $value: unknown; name: string };

const VERSION = 1;

/**
 * Keeps a handler's result as JSON from which it comes back as it was: dates, bytes, big integers,
 * maps, sets and cycles too. A framework still has work to do on it, which plain JSON would change.
 */
export function takeSnapshot(
  value: unknown,
  what: string,
  shape?: Shape,
  revivable?: Revivable,
): string {
  try {
    return JSON.stringify({ version: VERSION, value: new Writer(revivable).write(value, shape) });
  } catch (error) {
    throw new TypeError(`${what} can't be kept: ${causeOf(error)}`, { cause: error });
  }
}

export function restoreSnapshot(json: string, revivable?: Revivable): unknown {
  const { version, value } = JSON.parse(json) as { version: number; value: unknown };
  if (version !== VERSION) throw new Error(`A kept result has the unknown version ${version}`);
  return new Reader(revivable).read(value);
}

class Writer {
  /** Objects by the order in which they were met, which is how the reader numbers them too. */
  private readonly seen = new Map<object, number>();

  constructor(private readonly revivable?: Revivable) {}

  write(value: unknown, shape?: Shape): unknown {
    if (typeof value === 'bigint') return tag({ $type: 'BigInt', $value: String(value) });
    if (typeof value === 'number' && !Number.isFinite(value)) {
      return tag({ $type: 'Number', $value: String(value) });
    }
    if (typeof value !== 'object' || value === null) return value;
    if (types.isDate(value)) return tag({ $type: 'Date', $value: value.toJSON() });
    if (types.isUint8Array(value)) {
      return tag({ $type: 'Buffer', $value: Buffer.from(value).toString('base64') });
    }
    if (types.isPromise(value)) throw new Error('it holds a promise; await that first');
    if (Array.isArray(value)) return Array.from(value, (item) => this.write(item, shape));
    if (types.isSet(value)) return tag({ $type: 'Set', $value: this.list(value, shape) });
    if (types.isMap(value)) return tag({ $type: 'Map', $value: this.list(value) });
    return this.writeObject(value as Members, shape);
  }

  private list(items: Iterable<unknown>, shape?: Shape): unknown[] {
    return Array.from(items, (item) => this.write(item, shape));
  }

  private writeObject(object: Members, shape?: Shape): unknown {
    const index = this.seen.get(object);
    if (index !== undefined) return tag({ $type: 'Ref', $value: index });
    const prototype = Object.getPrototypeOf(object) as object | null;
    const isInstance = prototype !== null && Object.getPrototypeOf(prototype) !== null;
    const serialized = isInstance ? shape?.serialize?.(object) : undefined;
    if (serialized) return tag({ $type: 'Serialized', name: serialized[0], $value: serialized[1] });

    const name = isInstance ? this.revivable?.nameOf(prototype) : undefined;
    const { toJSON } = object;
    const isConverted = name === undefined && typeof toJSON === 'function';
    const data: unknown = isConverted ? Reflect.apply(toJSON, object, []) : object;
    if (typeof data !== 'object' || data === null || Array.isArray(data)) return this.write(data);

    this.seen.set(object, this.seen.size);
    const written: Members = { ...data, ...membersRead(object, shape, name !== undefined) };
    for (const key of Object.keys(written)) {
      written[key] = this.write(written[key], shape?.members.get(key));
    }
    const needsTag = name !== undefined || '$type' in written;
    return needsTag ? tag({ $type: 'Object', name, $value: written }) : written;
  }
}

/** A class that comes back brings its methods and its lazy relations, so those are left unread. */
function membersRead(object: Members, shape: Shape | undefined, comesBack: boolean): Members {
  const members: Members = {};
  for (const [name, { isLeaf }] of shape?.members ?? []) {
    if (!(name in object) || (comesBack && !isLeaf)) continue;
    const value = object[name];
    if (typeof value !== 'function') members[name] = value;
    else if (!comesBack || Object.hasOwn(object, name)) throw new Error(`${name} is a function`);
  }
  return members;
}

function tag(tagged: Tagged): Tagged {
  return tagged;
}

class Reader {
  private readonly seen: object[] = [];

  constructor(private readonly revivable?: Revivable) {}

  read(value: unknown): unknown {
    if (typeof value !== 'object' || value === null) return value;
    if (Array.isArray(value)) return this.list(value);
    if (!('$type' in value)) return this.readObject(value as Members);
    const tagged = value as Tagged;
    switch (tagged.$type) {
      case 'BigInt':
        return BigInt(tagged.$value);
      case 'Number':
        return Number(tagged.$value);
      case 'Date':
        return new Date(tagged.$value ?? NaN);
      case 'Buffer':
        return Buffer.from(tagged.$value, 'base64');
      case 'Set':
        return new Set(this.list(tagged.$value));
      case 'Map':
        return new Map(this.list(tagged.$value) as [unknown, unknown][]);
      case 'Ref':
        return this.seen[tagged.$value];
      case 'Object':
        return this.readObject(tagged.$value, tagged.name);
      case 'Serialized':
        return this.revivable?.parse(tagged.name, tagged.$value);
    }
  }

  private list(items: unknown[]): unknown[] {
    return items.map((item) => this.read(item));
  }

  private readObject(members: Members, name?: string): object {
    const prototype = name === undefined ? undefined : this.revivable?.prototypeOf(name);
    const object = Object.create(prototype ?? Object.prototype) as object;
    this.seen.push(object);
    for (const [key, member] of Object.entries(members)) {
      // Not by assignment, which a getter of the class would refuse and `__proto__` would abuse.
      const value = this.read(member);
      Object.defineProperty(object, key, { value, ...DATA_MEMBER });
    }
    return object;
  }
}

const DATA_MEMBER = { enumerable: true, writable: true, configurable: true };
