import { HttpException, type PipeTransform } from '@nestjs/common';
import { LocaleRefused } from '../../content-types/locales/locale-settings.js';
import { isRecord } from '../../content-types/values/json.js';
import { Problems } from '../../content-types/values/problems.js';
import { accept, refuse, type Checked } from '../../fields/checked.js';
import { readId } from '../../fields/types/relation.js';
import { reasonOf } from '../../platform/errors/error.filter.js';
import type { FieldError } from '../../platform/errors/validation-failed.js';
import { whyUnknown } from '../../platform/validation/known-input.js';
import type { EntryAddress } from '../entry.model.js';
import { readList } from '../input/body.pipes.js';
import type { Data } from '../input/entry-input.js';
import { OPS } from './batch.dto.js';
import { isReference, resolve } from './references.js';

const MAX_OPERATIONS = 100;

export type Operation =
  | { op: 'create'; type: string; data: Data; locale?: unknown }
  | ({ op: 'update' | 'increment'; data: Data } & EntryAddress)
  | ({ op: 'delete' } & EntryAddress);

const MEMBERS = ['op', 'type', 'id', 'data', 'if_version', 'locale'];

export class OperationsPipe implements PipeTransform<unknown, Operation[]> {
  transform(given: unknown): Operation[] {
    const problems = new Problems();
    const operations = readList('operations', given, MAX_OPERATIONS).flatMap((item, at) => {
      if (isRecord(item)) return readOperation(item, problems.within(`operations.${at}.`)) ?? [];
      problems.add(`operations.${at}`, 'invalid_type', 'must be an object');
      return [];
    });
    problems.throwIfAny();
    const entries = operations.map((operation) => (operation.op === 'delete' ? null : operation));
    for (const [at, operation] of operations.entries()) {
      if (operation.op === 'create' || !isReference(operation.id)) continue;
      problems.take(`operations.${at}.id`, resolve(operation.id, entries.slice(0, at)));
    }
    problems.throwIfAny();
    return operations;
  }
}

const UNUSED_MEMBERS: Partial<Record<Operation['op'], string[]>> = {
  create: ['id', 'if_version'],
  delete: ['data'],
};

/** The operation is of use only if no problem was added. */
function readOperation(given: Data, problems: Problems): Operation | undefined {
  const need = <T>(name: string, read: (value: unknown) => Checked<T>): T | undefined =>
    problems.take(
      name,
      given[name] === undefined ? refuse('required', 'is required') : read(given[name]),
    );
  const has = (name: string): boolean => given[name] !== undefined && given[name] !== null;

  const op = need('op', readOp);
  if (!op) return undefined;
  for (const name of Object.keys(given)) {
    if (has(name) && UNUSED_MEMBERS[op]?.includes(name))
      problems.add(name, 'not_allowed', `has no use in a ${op}`);
    if (!MEMBERS.includes(name)) problems.add(name, 'unknown_input', whyUnknown(MEMBERS));
  }
  const type = need('type', readTypeName) ?? '';
  const data = op === 'delete' ? {} : (need('data', readData) ?? {});
  const locale = given.locale ?? undefined;
  if (op === 'create') return { op, type, data, locale };
  const id = need('id', (value) => (isReference(value) ? accept(value) : readId(value))) ?? '';
  const expected = has('if_version') ? need('if_version', readVersion) : undefined;
  return { op, type, id, data, expected, locale };
}

function readOp(given: unknown): Checked<Operation['op']> {
  const op = OPS.find((known) => typeof given === 'string' && known === given.trim().toLowerCase());
  return op ? accept(op) : refuse('invalid_value', `must be one of ${OPS.join(', ')}`);
}

const readTypeName = (given: unknown): Checked<string> =>
  typeof given === 'string'
    ? accept(given)
    : refuse('invalid_type', "must be a content type's name");

const readData = (given: unknown): Checked<Data> =>
  isRecord(given) ? accept(given) : refuse('invalid_type', 'must be an object');

export function readVersion(given: unknown): Checked<number[]> {
  const text = typeof given === 'number' ? String(given) : given;
  return typeof text === 'string' && /^\d{1,15}$/.test(text)
    ? accept([Number(text)])
    : refuse('invalid_value', "must be an entry's version, such as 3");
}

const CODES: Readonly<Record<number, string>> = {
  403: 'forbidden',
  404: 'not_found',
  409: 'conflict',
  412: 'version_mismatch',
};

/** An operation's refusal as the batch's: the same status, with `errors` that say which it was. */
class OperationFailed extends HttpException {
  constructor(at: number, refusal: HttpException) {
    const operation = `operations.${at}`;
    const status = refusal.getStatus();
    const error = `${operation}: ${reasonOf(refusal)}`;
    const named = (refusal.getResponse() as { errors?: FieldError[] }).errors;
    const errors = named?.map(({ field, message, code }) => {
      const isOwn = field === 'data' || refusal instanceof LocaleRefused;
      const prefix = isOwn ? `${operation}.` : `${operation}.data.`;
      return { field: prefix + field, message: prefix + message, code };
    }) ?? [{ field: operation, message: error, code: CODES[status] ?? 'refused' }];
    super({ error, errors }, status, { cause: refusal });
  }
}

/** Runs a step of the operation at this place in the batch. */
export async function asOperation<T>(at: number, step: () => T | Promise<T>): Promise<T> {
  try {
    return await step();
  } catch (error) {
    const isRefusal = error instanceof HttpException && error.getStatus() < 500;
    throw isRefusal ? new OperationFailed(at, error) : error;
  }
}
