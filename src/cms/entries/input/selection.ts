import {
  STATUS,
  findField,
  isBelongsTo,
  isRelation,
  memberNamesOf,
} from '../../content-types/content-type.model.js';
import type { ContentType, Field, RelationField } from '../../content-types/content-type.model.js';
import { handlerOf } from '../../fields/handlers.js';
import { ValidationFailed } from '../../platform/errors/validation-failed.js';
import { visibleFields } from '../reading/entry-view.js';
import type { Reading } from '../reading/reading.js';
import type { Criteria } from '../search/query.model.js';
import { choices, listIn, readSubject } from './parameters.js';

const MAX_DEPTH = 4;
/** Each costs up to three queries, and `*` multiplies them at every level. */
const MAX_RELATIONS = 100;
const ALL = '*';

/** What `populate` and `fields` ask to have in the `data` of the entries at one level. */
export interface Selection {
  populate: Populated[];
  /** The members to keep. Undefined means all. */
  members?: ReadonlySet<string>;
}

export interface PopulatedRelation {
  kind: 'entries';
  field: RelationField;
  /** The targets that the caller may read. */
  target: Criteria;
  selection: Selection;
}

export type Populated = PopulatedRelation | { kind: 'files'; field: Field };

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
    const visible = paths.length > 0 ? visibleFields(this.reading.context, type) : [];
    const populate = await this.populatedAmong(visible, type.name, paths, kept);
    const members = kept.flatMap((path) => this.membersFor(type, path, populate));
    if (kept.length === 0 || members.includes(ALL)) return { populate };
    return { populate, members: new Set(members) };
  }

  private async populatedAmong(
    fields: Field[],
    ownerName: string,
    paths: Path[],
    kept: Path[],
  ): Promise<Populated[]> {
    const offered = fields.filter((field) => handlerOf(field).references);
    const names = [...new Set(offered.map(({ name }) => name))];
    for (const path of paths) {
      const [name = ''] = path.names;
      if (name === ALL || names.includes(name)) {
        path.whole.isMatched ||= path.names.length === 1;
      } else {
        const advice = names.length > 0 ? `: use ${choices(names)}` : '';
        const subject = name === path.whole.written ? 'which' : `but ${name}`;
        path.whole.problem ??= `${subject} is not a relation or a file of ${ownerName}${advice}`;
      }
    }
    const populate: Populated[] = [];
    for (const field of offered) {
      const through = paths.filter(({ names: [name] }) => name === field.name || name === ALL);
      const populated = through.length > 0 && (await this.populated(field, through, kept));
      if (populated) populate.push(populated);
    }
    return populate;
  }

  private async populated(
    field: Field,
    paths: Path[],
    kept: Path[],
  ): Promise<Populated | undefined> {
    const { reading } = this;
    if (!isRelation(field)) {
      await this.populatedAmong([], `the file ${field.name}`, onwards(paths), []);
      return { kind: 'files', field };
    }
    // `*` means all that the caller may read, so it is never refused.
    const type = await (paths.some(({ names }) => names[0] === field.name)
      ? reading.typeOf(field.relation_to)
      : reading.typeIfReadable(field.relation_to));
    if (!type) return undefined;
    if (++this.relationCount > MAX_RELATIONS) {
      const reason = `reaches over ${MAX_RELATIONS} relations: name only those that you need`;
      throw refusal('populate', 'too_long', reason);
    }
    const keptInside = onwards(kept.filter(({ names }) => names[0] === field.name));
    const selection = await this.selectionOf(type, onwards(paths), keptInside);
    return { kind: 'entries', field, target: reading.scopeOf(type), selection };
  }

  /** The members that one path of `fields` keeps, with all that is populated. */
  private membersFor(type: ContentType, { names, whole }: Path, populate: Populated[]): string[] {
    const [name = '', next] = names;
    const populated = populate.map(({ field }) => field.name);
    const refuse = (code: string, reason: string): ValidationFailed =>
      refusal('fields', code, `names ${whole.written}, which ${reason}`);
    if (next !== undefined) {
      if (populate.some(({ kind, field }) => kind === 'entries' && field.name === name)) {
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
    if (!isRelation(field) || isBelongsTo(field) || populated.includes(field.name)) {
      return [...memberNamesOf(field), ...populated];
    }
    throw refuse('not_allowed', `is in data only with populate=${whole.written}`);
  }
}

/** The paths that go on, one level down. */
const onwards = (paths: Path[]): Path[] =>
  paths.flatMap(({ names, whole }) => (names.length > 1 ? { names: names.slice(1), whole } : []));

const refusal = (parameter: string, code: string, reason: string): ValidationFailed =>
  ValidationFailed.of(parameter, code, `${parameter} ${reason}`);
