import type { PipeTransform } from '@nestjs/common';
import { readText } from '../../fields/types/text.js';
import { RequestValidationPipe } from '../../platform/validation/request-validation.pipe.js';
import { Yielder } from '../../platform/yielder.js';
import { STATUS, idMemberOf, isBelongsTo, type Field } from '../content-type.model.js';
import { DefineContentTypeDto, type FieldDto } from '../content-types.dto.js';
import { PatternMatcher } from '../patterns/patterns.js';
import { isRecord } from '../values/json.js';
import { Problems } from '../values/problems.js';
import type { Proposal } from './definition-change.js';
import { readField } from './read-field.js';

/** The DTO pipe refuses a request of more values than this, by counting them. */
const MAX_OUTLINED = 10_000;
/** A `_status` field could say `draft` of an entry that viewers see; `__proto__` breaks clients. */
const RESERVED_NAMES = [STATUS, '__proto__'];
const MAX_PATTERNS = 20;
/** A bulk of empty items copies the defaults a thousand times. */
const MAX_DEFAULTS_KIB = 32;

export class DefinitionPipe implements PipeTransform<unknown, Promise<Proposal>> {
  private readonly shape = new RequestValidationPipe();

  async transform(body: unknown): Promise<Proposal> {
    const metadata = { type: 'body', metatype: DefineContentTypeDto } as const;
    const input = (await this.shape.transform(outlineOf(body), metadata)) as DefineContentTypeDto;
    input.fields.forEach((field, at) => {
      const given = (body as DefineContentTypeDto).fields[at];
      field.default = given?.default;
      field.validation?.forEach((rule, place) => {
        rule.params = given?.validation?.[place]?.params;
      });
    });
    return readDefinition(input);
  }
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
async function readDefinition(input: DefineContentTypeDto): Promise<Proposal> {
  const problems = new Problems();
  checkTotals(input.fields, problems);
  problems.throwIfAny();

  const displayName = input.display_name?.trim();
  problems.take('display_name', readText(displayName ?? ''));
  const context = { patterns: new PatternMatcher(), yielder: new Yielder() };
  const fields: Field[] = [];
  for (const [at, field] of input.fields.entries()) {
    fields.push(await readField(field, problems.within(`fields.${at}.`), context));
  }
  checkNames(fields, problems);
  const renamedFrom = readRenames(input.fields, problems);
  problems.throwIfAny();

  return {
    name: input.name,
    display_name: displayName === '' ? input.name : displayName,
    fields,
    with_draft_publish: input.with_draft_publish,
    with_soft_delete: input.with_soft_delete,
    public_read: input.public_read,
    renamedFrom,
  };
}

function readRenames(fields: FieldDto[], problems: Problems): Map<string, string> {
  const renamedFrom = new Map<string, string>();
  fields.forEach(({ name, renamed_from: former }, at) => {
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

function checkNames(fields: Field[], problems: Problems): void {
  const idMembers = fields.filter(isBelongsTo).map(idMemberOf);
  const seen = new Set<string>();
  fields.forEach(({ name }, at) => {
    const path = `fields.${at}.name`;
    if (RESERVED_NAMES.includes(name)) {
      problems.add(path, 'reserved', `can't be ${name}, which is reserved`);
    } else if (seen.has(name)) {
      problems.add(path, 'duplicate', `repeats the name ${name}`);
    } else if (idMembers.includes(name)) {
      problems.add(path, 'duplicate', `can't be ${name}: a relation is read under that name`);
    }
    seen.add(name);
  });
}
