import {
  STATUS,
  findField,
  isBelongsTo,
  isRelation,
  memberNamesOf,
} from '../../content-types/content-type.model.js';
import type { ContentType, Field } from '../../content-types/content-type.model.js';
import { handlerOf } from '../../fields/handlers.js';
import type { CallerContext } from '../../platform/context/caller-context.js';
import { ValidationFailed } from '../../platform/errors/validation-failed.js';
import { visibleFields } from '../reading/entry-view.js';
import { choices, listIn, readSubject, type QueryParameters } from './parameters.js';

/** What `populate` and `fields` ask to have in each entry's `data`. */
export interface Selection {
  populate: Field[];
  /** The members to keep. Undefined means all. */
  members?: ReadonlySet<string>;
}

export function readSelection(
  context: CallerContext,
  type: ContentType,
  parameters: QueryParameters,
): Selection {
  const populate = [...new Set(listIn(parameters, 'populate'))].map((name) =>
    readPopulated(context, type, name),
  );
  const names = listIn(parameters, 'fields');
  if (names.length === 0 || names.includes('*')) return { populate };
  const members = names.flatMap((name) => membersFor(context, type, name, populate));
  return { populate, members: new Set([...members, ...populate.map(({ name }) => name)]) };
}

function readPopulated(context: CallerContext, type: ContentType, name: string): Field {
  const offered = visibleFields(context, type).filter((each) => handlerOf(each).references);
  const field = offered.find((each) => each.name === name);
  if (field) return field;
  const advice = offered.length > 0 ? `: use ${choices(offered.map((each) => each.name))}` : '';
  const message = `populate names ${name}, which is not a relation of ${type.name}${advice}`;
  throw ValidationFailed.of('populate', 'unknown_field', message);
}

function membersFor(
  context: CallerContext,
  type: ContentType,
  name: string,
  populate: Field[],
): string[] {
  if (name === STATUS && type.with_draft_publish) return [STATUS];
  // Like the built-ins, it is beside `data` in every entry.
  if (name === 'version' && !findField(type, name)) return [];
  const read = readSubject(context, type, name);
  if (read.kind === 'refused') {
    throw ValidationFailed.of('fields', read.code, `fields names ${name}, which ${read.reason}`);
  }
  const field = read.value;
  if (typeof field === 'string') return [];
  if (!isRelation(field) || isBelongsTo(field) || populate.includes(field)) {
    return memberNamesOf(field);
  }
  const message = `fields names ${name}, which is in data only with populate=${name}`;
  throw ValidationFailed.of('fields', 'not_allowed', message);
}
