import { OPERATORS, type Operator } from '../../fields/field-handler.js';

/** Directus's and Strapi's words for what ours mean. */
const SYNONYMS = new Map<string, Operator>([
  ['neq', 'ne'],
  ['icontains', 'contains'],
  ['containsi', 'contains'],
]);

/** Also takes Strapi's `$gte` and Directus's `_gte`. */
export function findOperator(written: string): Operator | undefined {
  const word = written.trim().toLowerCase().replace(/^[$_]/, '');
  return OPERATORS.find((operator) => operator === word) ?? SYNONYMS.get(word);
}
