import {
  findField,
  isNested,
  isRelation,
  type ContentType,
} from '../../content-types/content-type.model.js';
import { mapReferences } from '../../content-types/values/nested.js';
import { Problems } from '../../content-types/values/problems.js';
import { accept, refuse, type Checked } from '../../fields/checked.js';
import type { Json } from '../../fields/field-handler.js';
import type { Data } from '../input/entry-input.js';
import type { Operation } from './operations.js';

// In a batch, `$0.id` stands for the id of operation 0's entry. No entry's id looks like that.

const REFERENCE = /^\s*\$(\d+)\.id\s*$/;

export const isReference = (given: unknown): given is string =>
  typeof given === 'string' && REFERENCE.test(given);

/** @param earlier What each operation before this one gives, if it gives an entry. */
export function resolve<T>(reference: string, earlier: readonly (T | null)[]): Checked<T> {
  const at = Number(REFERENCE.exec(reference)?.[1]);
  const found = earlier[at];
  if (found) return accept(found);
  const why = at < earlier.length ? 'is a delete' : 'does not come before this one';
  return refuse('invalid_value', `names operation ${at}, which ${why}: name an earlier create`);
}

/** The operation with ids in place of its references. In a field that is no relation, one is text. */
export function withIds(
  operation: Operation,
  type: ContentType,
  results: readonly ({ id: string } | null)[],
): Operation {
  const problems = new Problems();
  const idOf = (given: string, path: string): string =>
    isReference(given) ? (problems.take(path, resolve(given, results))?.id ?? given) : given;
  const resolved = { ...operation };
  if (resolved.op !== 'create') resolved.id = idOf(resolved.id, 'id');
  if (resolved.op === 'create' || resolved.op === 'update') {
    const members = Object.entries(resolved.data).map(([name, value]) => {
      const holder = findField(type, name);
      if (!holder || !(isRelation(holder) || isNested(holder))) return [name, value];
      return [
        name,
        mapReferences(holder, value as Json, ({ field, id, path }) =>
          isRelation(field) ? idOf(id, path) : id,
        ),
      ];
    });
    resolved.data = Object.fromEntries(members) as Data;
  }
  problems.throwIfAny();
  return resolved;
}
