import { ApiResponse } from '@nestjs/swagger';
import type { Type } from '@nestjs/common';
import type { Response } from 'express';
import { STATUS, memberNamesOf, privateNamesOf } from '../../content-types/content-type.model.js';
import type { ContentType } from '../../content-types/content-type.model.js';
import type { CallerContext } from '../../platform/context/caller-context.js';
import { versionTag } from '../../platform/http/versions.js';
import type { EntryDto } from '../entries.dto.js';
import type { EntryInput } from '../entry.model.js';
import { JsonText } from '../json/json-text.js';
import { onlyMembers } from '../json/members.js';

/** An API key that may write but not read is shown only what it wrote, and nothing private. */
export function shownToWriter<Answer extends EntryDto>(
  { actions }: CallerContext,
  type: ContentType,
  { values, links }: EntryInput,
  answer: Answer,
): Answer {
  if (!actions || actions.includes('read')) return answer;
  const written = new Set([...values.keys(), ...[...links.keys()].flatMap(memberNamesOf), STATUS]);
  const hidden = privateNamesOf(type);
  const data = onlyMembers(
    answer.data.toString(),
    (name) => written.has(name) && !hidden.has(name),
  );
  return Object.assign({}, answer, { data: new JsonText(data) });
}

/** Tells the entry's new version in an answer that has no body. */
export function tagVersion(response: Response, version: number): void {
  response.setHeader('ETag', versionTag(version, ''));
}

export const ETAG_HEADER = {
  ETag: { description: "The entry's version, for `If-Match`.", schema: { type: 'string' } },
};

export const ApiTagged = (type?: Type): MethodDecorator =>
  ApiResponse({ status: type ? 200 : 204, type, headers: ETAG_HEADER });
