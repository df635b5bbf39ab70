import { ForbiddenException } from '@nestjs/common';
import { STATUS, findField, privateNamesOf } from '../../content-types/content-type.model.js';
import type { ContentType, Field } from '../../content-types/content-type.model.js';
import { signInNeeded, type CallerContext } from '../../platform/context/caller-context.js';
import { hasRole } from '../../platform/context/roles.js';
import type { EntryDto } from '../entries.dto.js';
import { JsonText } from '../json/json-text.js';
import { onlyMembers } from '../json/members.js';

export type View = (answer: EntryDto) => EntryDto;

type Keeps = (member: string) => boolean;

export const isEditor = (context: CallerContext): boolean => hasRole(context, 'editor');

export const maySee = (context: CallerContext, field: Field): boolean =>
  !field.private || isEditor(context);

export const visibleFields = (context: CallerContext, type: ContentType): Field[] =>
  type.fields.filter((field) => maySee(context, field));

export function assertMaySeeDeleted(context: CallerContext): void {
  if (context.kind === 'anonymous') throw signInNeeded();
  if (!isEditor(context)) throw new ForbiddenException('deleted entries need the role editor');
}

/** An entry's or a revision's data, without the members that are hidden from the caller. */
export function visibleData(context: CallerContext, type: ContentType, data: string): string {
  const keeps = visibleMembers(context, type);
  return keeps ? onlyMembers(data, keeps) : data;
}

/** Makes answers fit for the caller, in place. With `members`, it leaves only those in their data. */
export function viewFor(
  context: CallerContext,
  type: ContentType,
  members?: ReadonlySet<string>,
): View {
  // A selection has only members that the caller may see.
  const keeps = members
    ? (name: string): boolean => members.has(name)
    : visibleMembers(context, type);
  const hidesPending = type.with_draft_publish && !isEditor(context);
  return (answer) => {
    if (keeps) answer.data = new JsonText(onlyMembers(answer.data.toString(), keeps));
    if (hidesPending) answer.has_draft = answer.publish_at = answer.publish_error = undefined;
    return answer;
  };
}

/** Undefined if nothing is hidden, so that the data can pass as it is stored. */
function visibleMembers(context: CallerContext, type: ContentType): Keeps | undefined {
  if (isEditor(context)) return undefined;
  const hidden = privateNamesOf(type);
  if (context.kind !== 'anonymous')
    return hidden.size > 0 ? (name) => !hidden.has(name) : undefined;
  // Entries keep the values of removed fields, which nobody has chosen to publish.
  return (name) => !hidden.has(name) && (name === STATUS || findField(type, name) !== undefined);
}
