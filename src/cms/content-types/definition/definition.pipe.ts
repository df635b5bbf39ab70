import type { Type } from '@nestjs/common';
import { readText } from '../../fields/types/text.js';
import { ValidationFailed } from '../../platform/errors/validation-failed.js';
import { RequestValidationPipe } from '../../platform/validation/request-validation.pipe.js';
import { isStorable } from '../../platform/validation/storable-text.js';
import { Yielder } from '../../platform/yielder.js';
import { BLOCK_TYPE, STATUS, idMemberOf, isBelongsTo, type Field } from '../content-type.model.js';
import { DefineComponentDto, DefineContentTypeDto, type FieldDto } from '../content-types.dto.js';
import { isRecord } from '../values/json.js';
import { Problems } from '../values/problems.js';
import { ValueChecker } from '../values/value-checker.js';
import type { Proposal } from './definition-change.js';
import { readField } from './read-field.js';

/** The DTO pipe refuses a request of more values than this, by counting them. */
const MAX_OUTLINED = 10_000;
/** A `_status` field could say `draft` of an entry that viewers see; `__proto__` breaks clients. */
const RESERVED_NAMES = [STATUS, '__proto__'];
const MAX_PATTERNS = 20;
/** A bulk of empty items copies the defaults a thousand times. */
const MAX_DEFAULTS_KIB = 32;

/** A component's objects name it in `_type`. */
const RESERVED_IN_COMPONENTS = [BLOCK_TYPE, '__proto__'];
const PREVIEW_URL = /^https?:\/\/[^\s\p{Cc}/?#{}]+(?:[/?#][^\s\p{Cc}]*)?$/iu;

const shape = new RequestValidationPipe();

/** Reads a type's definition from a request's JSON, or throws the 422. */
export async function readType(body: unknown): Promise<Proposal> {
  const input = await readShape(body, DefineContentTypeDto);
  const { with_draft_publish, with_soft_delete, public_read, single } = input;
  const settings = { with_draft_publish, with_soft_delete, public_read, single };
  const preview_url = readPreviewUrl(input.preview_url);
  return { ...(await readDefinition(input, false)), ...settings, preview_url };
}

/** The same for a component. */
export async function readComponent(body: unknown): Promise<Proposal> {
  return readDefinition(await readShape(body, DefineComponentDto), true);
}

async function readShape<Dto extends DefineComponentDto>(
  body: unknown,
  metatype: Type<Dto>,
): Promise<Dto> {
  const input = (await shape.transform(outlineOf(body), { type: 'body', metatype })) as Dto;
  input.fields.forEach((field, at) => {
    const given = (body as Dto).fields[at];
    field.default = given?.default;
    field.validation?.forEach((rule, place) => {
      rule.params = given?.validation?.[place]?.params;
    });
  });
  return input;
}

/** A placeholder in the host would let an entry's text choose who gets the preview's token. */
function readPreviewUrl(given: string | null | undefined): string | null | undefined {
  if (typeof given !== 'string') return given;
  const url = given.trim();
  if (url === '') return null;
  if (PREVIEW_URL.test(url) && isStorable(url)) return url;
  const message = `preview_url must be an http or https URL with a fixed host, such as https://example.com/preview/{id}?token={token}`;
  throw ValidationFailed.of('preview_url', 'invalid_value', message);
}

/**
 * A definition without its defaults and its rules' parameters. They are free-form JSON, in which the
 * DTO pipe would bound the members, and drop those named `constructor` or `__proto__`.
 */
function outlineOf(body: unknown): unknown {
  if (!isRecord(body)) return body;
  const fields = mapRecords(body.fields, (field) => ({
    ...field,
    default: undefined,
    validation: mapRecords(field.validation, (rule) =>
      isRecord(rule.params) ? { ...rule, params: {} } : rule,
    ),
  }));
  return { ...body, fields };
}

/** Leaves whatever has another shape for the DTO pipe to refuse. */
function mapRecords(list: unknown, change: (item: Record<string, unknown>) => object): unknown {
  if (!Array.isArray(list) || list.length > MAX_OUTLINED) return list;
  return list.map((item: unknown) => (isRecord(item) ? change(item) : item));
}

/** Turns a well-formed request into a definition that makes sense, or throws the 422. */
async function readDefinition(
  input: DefineComponentDto,
  isOfComponent: boolean,
): Promise<Proposal> {
  const problems = new Problems();
  checkTotals(input.fields, problems);
  problems.throwIfAny();

  const displayName = input.display_name?.trim();
  problems.take('display_name', readText(displayName ?? ''));
  const context = { isOfComponent, checker: new ValueChecker(), yielder: new Yielder() };
  const fields: Field[] = [];
  for (const [at, field] of input.fields.entries()) {
    fields.push(await readField(field, problems.within(`fields.${at}.`), context));
  }
  checkNames(fields, isOfComponent ? RESERVED_IN_COMPONENTS : RESERVED_NAMES, problems);
  const renamedFrom = readRenames(input.fields, problems);
  problems.throwIfAny();

  return {
    name: input.name,
    display_name: displayName === '' ? input.name : displayName,
    fields,
    renamedFrom,
  };
}

function readRenames(fields: FieldDto[], problems: Problems): Map<string, string> {
  const renamedFrom = new Map<string, string>();
  const ids = new Set<string>();
  fields.forEach(({ name, id, renamed_from: former }, at) => {
    if (id && !former) {
      const reason = `repeats ${id}, which identifies one field: leave it out of a new field`;
      if (ids.has(id)) problems.add(`fields.${at}.id`, 'duplicate', reason);
      ids.add(id);
    }
    if (!former || former === name) return;
    if ([...renamedFrom.values()].includes(former)) {
      const reason = `repeats ${former}, whose values can move to one field only`;
      problems.add(`fields.${at}.renamed_from`, 'duplicate', reason);
    }
    renamedFrom.set(name, former);
  });
  return renamedFrom;
}

function checkTotals(fields: FieldDto[], problems: Problems): void {
  const rules = fields.flatMap((field) => field.validation ?? []);
  if (rules.filter(({ rule }) => rule === 'regex').length > MAX_PATTERNS) {
    problems.add('fields', 'too_long', `must have at most ${MAX_PATTERNS} regex rules in all`);
  }
  const defaults = JSON.stringify(fields.map((field) => field.default));
  if (Buffer.byteLength(defaults) > MAX_DEFAULTS_KIB * 1024) {
    problems.add(
      'fields',
      'too_long',
      `must have at most ${MAX_DEFAULTS_KIB} KiB of defaults in all`,
    );
  }
}

function checkNames(fields: Field[], reserved: string[], problems: Problems): void {
  const idMembers = fields.filter(isBelongsTo).map(idMemberOf);
  const seen = new Set<string>();
  fields.forEach(({ name }, at) => {
    const path = `fields.${at}.name`;
    if (reserved.includes(name)) {
      problems.add(path, 'reserved', `can't be ${name}, which is reserved`);
    } else if (seen.has(name)) {
      problems.add(path, 'duplicate', `repeats the name ${name}`);
    } else if (idMembers.includes(name)) {
      problems.add(path, 'duplicate', `can't be ${name}: a relation is read under that name`);
    }
    seen.add(name);
  });
}
