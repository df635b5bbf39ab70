import {
  STATUS,
  componentsOf,
  findField,
  isBelongsTo,
  isMedia,
  isNested,
  isValueField,
  memberNamesOf,
} from '../../content-types/content-type.model.js';
import type {
  ContentType,
  Field,
  InverseField,
  RelationField,
  ValueField,
} from '../../content-types/content-type.model.js';
import { ValidationFailed } from '../../platform/errors/validation-failed.js';
import { isEditor, visibleFields } from '../reading/entry-view.js';
import type { Reading } from '../reading/reading.js';
import type { Criteria, LinkField } from '../search/query.model.js';
import { HIDDEN_SIDE, choices, listIn, readSubject } from './parameters.js';

const MAX_DEPTH = 4;
/** Each costs up to three queries, and `*` multiplies them at every level. */
const MAX_RELATIONS = 100;
/** Components that hold each other many times over have more paths than fields. */
const MAX_STEPS = 5000;
const ALL = '*';

/** What `populate` and `fields` ask to have in the `data` of the entries at one level. */
export interface Selection {
  populate: (PopulatedLinks | PopulatedValue)[];
  /** The members to keep. Undefined means all. */
  members?: ReadonlySet<string>;
}

/** The next level of a response. */
export interface Level {
  /** The entries that the caller may read. */
  target: Criteria;
  selection: Selection;
}

/** A relation of the type itself, or the other side of one. */
export interface PopulatedLinks {
  field: LinkField;
  level: Level;
}

/** A field whose value holds the ids: of files, or of whatever its components name. */
export interface PopulatedValue {
  field: ValueField;
  slots: Slot[];
}

/** A place in a value whose ids are replaced. */
export interface Slot {
  /** Such as `body.image`. Several components may each have a field there. */
  path: string;
  field: Field;
  /** Absent for files. */
  level?: Level;
}

/** What is left of a dotted path at some level. */
interface Path {
  names: string[];
  /** Shared by all levels. `*` sends a path several ways, and it is good if one of them leads on. */
  whole: { written: string; isMatched?: boolean; problem?: string };
}

export const readSelection = (reading: Reading, type: ContentType): Promise<Selection> =>
  new SelectionReader(reading).read(type);

class SelectionReader {
  private relationCount = 0;
  private stepCount = 0;

  constructor(private readonly reading: Reading) {}

  async read(type: ContentType): Promise<Selection> {
    const paths = this.pathsIn('populate');
    const deep = paths.find(({ names }) => names.length > MAX_DEPTH);
    if (deep) {
      const reason = `names ${deep.whole.written}, which is too deep: use at most ${MAX_DEPTH} names`;
      throw refusal('populate', 'too_long', reason);
    }
    const selection = await this.selectionOf(type, paths, this.pathsIn('fields'));
    for (const { whole } of paths) {
      if (whole.isMatched || !whole.problem) continue;
      throw refusal('populate', 'unknown_field', `names ${whole.written}, ${whole.problem}`);
    }
    return selection;
  }

  private pathsIn(parameter: 'populate' | 'fields'): Path[] {
    return [...new Set(listIn(this.reading.parameters, parameter))].map((written) => ({
      names: written.split('.').map((name) => name.trim()),
      whole: { written },
    }));
  }

  private async selectionOf(type: ContentType, paths: Path[], kept: Path[]): Promise<Selection> {
    const { context } = this.reading;
    const visible = paths.length > 0 ? visibleFields(context, type) : [];
    const populate: Selection['populate'] = [];
    for (const [field, through] of this.follow(paths, visible, type.name)) {
      if (isValueField(field)) {
        const slots = await this.slotsIn(field, field.name, through, isEditor(context, type));
        populate.push({ field, slots });
      } else {
        const links = await this.linksOf(field, through, kept);
        if (links) populate.push(links);
      }
    }
    const members = kept.flatMap((path) => this.membersFor(type, path, populate));
    if (kept.length === 0 || members.includes(ALL)) return { populate };
    return { populate, members: new Set(members) };
  }

  /** Those of the fields that the paths lead into, each with its paths. */
  private follow(paths: Path[], fields: Field[], ownerName: string): [Field, Path[]][] {
    const offered = fields.filter(
      (field) => !isValueField(field) || isMedia(field) || isNested(field),
    );
    if ((this.stepCount += offered.length) > MAX_STEPS) throw tooMany(MAX_STEPS, 'fields');
    const names = [...new Set(offered.map(({ name }) => name))];
    for (const {
      names: [name = '', next],
      whole,
    } of paths) {
      if (name === ALL || names.includes(name)) {
        whole.isMatched ||= next === undefined;
      } else {
        const advice = names.length > 0 ? `: use ${choices(names)}` : '';
        const subject = name === whole.written ? 'which' : `but ${name}`;
        whole.problem ??= `${subject} is not a relation or a file of ${ownerName}${advice}`;
      }
    }
    return offered
      .map((field): [Field, Path[]] => [
        field,
        paths.filter(({ names: [name] }) => name === field.name || name === ALL),
      ])
      .filter(([, through]) => through.length > 0);
  }

  private async slotsIn(
    field: Field,
    path: string,
    paths: Path[],
    seesPrivate: boolean,
  ): Promise<Slot[]> {
    if (!isValueField(field)) {
      const links = await this.linksOf(field, paths, []);
      return links ? [{ path, field, level: links.level }] : [];
    }
    if (!isNested(field)) {
      this.follow(onwards(paths), [], `the file ${path}`);
      return [{ path, field }];
    }
    // A path that ends at a component asks for all that is inside it.
    const ending = paths.find(({ names }) => names.length === 1);
    const inward = [...onwards(paths), ...(ending ? [{ ...ending, names: [ALL] }] : [])];
    const inside = [...componentsOf(field).values()]
      .flatMap(({ fields }) => fields)
      .filter((inner) => seesPrivate || !inner.private);
    const slots: Slot[] = [];
    for (const [inner, through] of this.follow(inward, inside, path)) {
      slots.push(...(await this.slotsIn(inner, `${path}.${inner.name}`, through, seesPrivate)));
    }
    return slots;
  }

  /** Undefined if `*` alone leads here and the caller may not follow, since it means all that they may read. */
  private async linksOf(
    named: RelationField | InverseField,
    paths: Path[],
    kept: Path[],
  ): Promise<PopulatedLinks | undefined> {
    const { reading } = this;
    const naming = paths.find(({ names }) => names[0] === named.name);
    const type = await (naming
      ? reading.typeOf(named.relation_to)
      : reading.typeIfReadable(named.relation_to));
    const field = type && reading.linkFieldOf(named, type);
    if (!field) {
      if (!naming) return undefined;
      const reason = `names ${naming.whole.written}, but ${named.name} ${HIDDEN_SIDE}`;
      throw refusal('populate', 'unknown_field', reason);
    }
    if (++this.relationCount > MAX_RELATIONS) throw tooMany(MAX_RELATIONS, 'relations');
    const keptInside = onwards(kept.filter(({ names }) => names[0] === field.name));
    const selection = await this.selectionOf(type, onwards(paths), keptInside);
    return { field, level: { target: reading.scopeOf(type), selection } };
  }

  /** The members that one path of `fields` keeps, with all that is populated. */
  private membersFor(
    type: ContentType,
    { names, whole }: Path,
    populate: Selection['populate'],
  ): string[] {
    const [name = '', next] = names;
    const populated = populate.map(({ field }) => field.name);
    const refuse = (code: string, reason: string): ValidationFailed =>
      refusal('fields', code, `names ${whole.written}, which ${reason}`);
    if (next !== undefined) {
      if (populate.some((each) => 'level' in each && each.field.name === name)) {
        return populated;
      }
      throw refuse(
        'not_allowed',
        `goes through ${name}: only a populated relation has such fields`,
      );
    }
    if (name === ALL || (name === STATUS && type.with_draft_publish)) return [name, ...populated];
    // Like the built-ins, it is beside `data` in every entry.
    if (name === 'version' && !findField(type, name)) return populated;
    const read = readSubject(this.reading.context, type, name);
    if (read.kind === 'refused') throw refuse(read.code, read.reason);
    const field = read.value;
    if (typeof field === 'string') return populated;
    if (isValueField(field) || isBelongsTo(field) || populated.includes(field.name)) {
      return [...memberNamesOf(field), ...populated];
    }
    throw refuse('not_allowed', `is in data only with populate=${whole.written}`);
  }
}

/** The paths that go on, one level down. */
const onwards = (paths: Path[]): Path[] =>
  paths.flatMap(({ names, whole }) => (names.length > 1 ? { names: names.slice(1), whole } : []));

const tooMany = (most: number, what: string): ValidationFailed =>
  refusal(
    'populate',
    'too_long',
    `reaches over ${most.toLocaleString('en')} ${what}: name only those that you need`,
  );

const refusal = (parameter: string, code: string, reason: string): ValidationFailed =>
  ValidationFailed.of(parameter, code, `${parameter} ${reason}`);
