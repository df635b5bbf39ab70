import type { PipeTransform } from '@nestjs/common';
import { isRecord } from '../../content-types/values/json.js';
import { Problems } from '../../content-types/values/problems.js';
import { readList } from '../input/body.pipes.js';
import type { Data } from '../input/entry-input.js';
import { readId } from '../input/ids.js';
import type { EntryAddress } from '../writing/entry-locks.js';
import { OPS } from './batch.dto.js';

const MAX_OPERATIONS = 100;

export type Operation =
  | { op: 'create'; type: string; data: Data }
  | ({ op: 'update' | 'increment'; data: Data } & EntryAddress)
  | ({ op: 'delete' } & EntryAddress);

/** To overlook one of these would overwrite what it was meant to guard. */
const LIKE_IF_VERSION = /^(?!if_version$)(if[_-]?)?(version|match)$/i;

export class OperationsPipe implements PipeTransform<unknown, Operation[]> {
  transform(given: unknown): Operation[] {
    const problems = new Problems();
    const operations = readList('operations', given, MAX_OPERATIONS).flatMap((item, at) => {
      if (isRecord(item)) return readOperation(item, problems.within(`operations.${at}.`)) ?? [];
      problems.add(`operations.${at}`, 'invalid_type', 'must be an object');
      return [];
    });
    problems.throwIfAny();
    return operations;
  }
}

/** The operation is of use only if no problem was added. */
function readOperation(given: Data, problems: Problems): Operation | undefined {
  const refuse = (name: string, reason: string): void =>
    given[name] === undefined
      ? problems.add(name, 'required', 'is required')
      : problems.add(name, 'invalid_value', reason);

  const name = typeof given.op === 'string' ? given.op.trim().toLowerCase() : undefined;
  const op = OPS.find((known) => known === name);
  if (!op) return void refuse('op', `must be one of ${OPS.join(', ')}`);
  if (typeof given.type !== 'string') refuse('type', "must be a content type's name");
  if (op !== 'delete' && !isRecord(given.data)) refuse('data', 'must be an object');
  for (const member of op === 'create' ? ['id', 'if_version'] : op === 'delete' ? ['data'] : []) {
    if ((given[member] ?? null) !== null)
      problems.add(member, 'not_allowed', `has no use in a ${op}`);
  }
  for (const member of Object.keys(given)) {
    if (LIKE_IF_VERSION.test(member)) problems.add(member, 'unknown_input', 'is spelt if_version');
  }

  const [type, data] = [given.type as string, given.data as Data];
  if (op === 'create') return { op, type, data };
  const id = readId(given.id);
  if (id.kind === 'refused') return void refuse('id', id.reason);
  const version = given.if_version ?? undefined;
  const isVersion =
    ['number', 'string'].includes(typeof version) && /^\d{1,15}$/.test(String(version as number));
  if (version !== undefined && !isVersion)
    refuse('if_version', "must be an entry's version, such as 3");
  return { op, type, id: id.value, data, expected: isVersion ? [Number(version)] : undefined };
}
