import type { FieldDefinition } from '../../api/types.js';
import { typeOf } from '../index.js';

/** A nested value as a form holds it: the value's own shape, with the typed text at each leaf. */
export type Tree = string | readonly Tree[] | { readonly [member: string]: Tree | undefined };

export const toTree = (field: FieldDefinition, text: string): Tree =>
  typeOf(field).nested && isJson(text, /^[[{]/) ? (JSON.parse(text) as Tree) : text;

export const fromTree = (tree: Tree = ''): string =>
  typeof tree === 'string' ? tree : JSON.stringify(tree);

/** Text that was typed before the field's type changed may be anything. */
export function isJson(text: string, start: RegExp): boolean {
  try {
    return start.test(text) && Boolean(JSON.parse(text));
  } catch {
    return false;
  }
}

export const CHANGED_KIND = 'This field has changed its kind. Copy what you need, then clear it.';

/** Runs a member's `parse`, and names the member in what that throws. */
export function parseAt(label: string, parse: () => unknown): unknown {
  try {
    return parse();
  } catch (error) {
    throw new Error(`${label} › ${(error as Error).message}`, { cause: error });
  }
}
