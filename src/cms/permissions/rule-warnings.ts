import { isRelation, type ContentType } from '../content-types/content-type.model.js';
import { ANONYMOUS, ANY_SCHEMA, MEDIA_SCHEMA, mayRead } from '../platform/context/rights.js';
import type { Action, Rules } from '../platform/context/rights.js';
import type { StoredRule } from '../roles/rules.repository.js';

/** What a rule's effect depends on. */
export interface Surroundings {
  readonly rules: Rules;
  readonly types: readonly ContentType[];
  /** The roles that some user or API key holds. */
  readonly heldRoles: ReadonlySet<string>;
}

const WRITES: readonly Action[] = ['create', 'update', 'delete'];

/** A sentence for each part of a rule that has no effect. */
export function warningsOf(rule: StoredRule, { rules, types, heldRoles }: Surroundings): string[] {
  const { role, schema_name: schema, actions } = rule;
  const covered = types.filter(({ name }) =>
    schema === ANY_SCHEMA ? !rules.get(role)?.has(name) : name === schema,
  );
  const isOfOneType = schema !== ANY_SCHEMA && schema !== MEDIA_SCHEMA;
  if (isOfOneType && covered.length === 0) return [`There is no content type ${schema}.`];

  const warnings: string[] = [];
  if (role !== ANONYMOUS && !heldRoles.has(role)) {
    warnings.push(`No user or API key has the role ${role} yet.`);
  }
  const needingRead = schema === MEDIA_SCHEMA ? 'update' : 'history';
  if (actions.includes(needingRead) && !actions.includes('read')) {
    warnings.push(`Without read, ${needingRead} has no effect.`);
  }
  for (const name of rule.field_mask) {
    if (covered.some(({ fields }) => fields.some((field) => field.name === name))) continue;
    warnings.push(`No type that this rule covers has a field ${name}.`);
  }
  return [...warnings, ...covered.flatMap((type) => warningsOn(type, rule, rules))];
}

function warningsOn(type: ContentType, rule: StoredRule, rules: Rules): string[] {
  const { role, actions, own, field_mask } = rule;
  const isAnonymous = role === ANONYMOUS;
  const warnings: string[] = [];
  const writes = actions.filter((action) => WRITES.includes(action));
  if (!type.with_draft_publish && writes.length > 0 && !actions.includes('publish')) {
    warnings.push(
      isAnonymous
        ? `${type.name} has no drafts, and an anonymous entry is never published: turn drafts on.`
        : `${type.name} has no drafts, so without publish the role can't ${writes.join(' or ')} its entries.`,
    );
  }

  const masked = type.fields.filter(({ name }) => field_mask.includes(name));
  const hidesSome = own || !actions.includes('read') || masked.some((field) => !field.private);
  if (type.public_read && hidesSome && !isAnonymous) {
    warnings.push(`${type.name} is public: anyone can read what is published, without signing in.`);
  }

  const holder = { userId: '', roles: [role], rules, schemas: [] };
  for (const field of actions.includes('create') ? type.fields : []) {
    if (!field.required || 'default' in field || 'from' in field) continue;
    const cannot = `The role can't create ${type.name}, whose required field ${field.name}`;
    if (masked.includes(field)) warnings.push(`${cannot} is masked.`);
    else if (isRelation(field) && !isAnonymous && !mayRead(holder, field.relation_to)) {
      warnings.push(`${cannot} links to ${field.relation_to}, which it can't read.`);
    }
  }
  return warnings;
}
