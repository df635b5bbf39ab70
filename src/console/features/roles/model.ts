import type { AccessRule, Action, ContentType } from '../../api/types.js';
import { MEDIA } from '../../session/rights.js';
import { typeLabel } from '../entries/model.js';

export const ANY = '*';

export const ACTIONS: readonly Action[] = [
  'read',
  'create',
  'update',
  'delete',
  'publish',
  'history',
];

/** A stored rule, or what holds for a role where it has none. */
export type ShownRule = Omit<AccessRule, 'id' | 'created_at'> & { readonly id?: string };

const DEFAULT_ACTIONS = new Map<string, readonly Action[]>([
  ['viewer', ['read', 'history']],
  ['editor', ACTIONS],
]);

/** A role's rules, ending with the one that holds everywhere else. */
export function rulesOf(role: string, all: readonly AccessRule[]): ShownRule[] {
  const rules = all.filter((rule) => rule.role === role);
  const actions = DEFAULT_ACTIONS.get(role) ?? [];
  const byDefault = { role, schema_name: ANY, actions, own: false, field_mask: [], warnings: [] };
  const named = rules.filter(({ schema_name }) => schema_name !== ANY);
  if (role === 'anonymous') return named;
  return [...named, rules.find(({ schema_name }) => schema_name === ANY) ?? byDefault];
}

export function schemaLabel(name: string, types: readonly ContentType[]): string {
  const type = types.find((each) => each.name === name);
  if (type) return typeLabel(type);
  return name === ANY ? 'Everything else' : name === MEDIA ? 'Media files' : name;
}
