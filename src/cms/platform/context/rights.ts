import { ForbiddenException } from '@nestjs/common';
import { hasRole } from './roles.js';

/** What a rule can allow. `history` is reading revisions. */
export const ACTIONS = ['read', 'create', 'update', 'delete', 'publish', 'history'] as const;

export type Action = (typeof ACTIONS)[number];

/** What an API key can be limited to. Its `update` covers the routes that publish. */
export const KEY_ACTIONS = ['read', 'create', 'update', 'delete', 'history'] as const;

export type KeyAction = (typeof KEY_ACTIONS)[number];

/** Stands for the tenant's files, in a rule and in an API key's `schemas`. */
export const MEDIA_SCHEMA = '_media';
export const ANY_SCHEMA = '*';
export const ANONYMOUS = 'anonymous';

export interface Rule {
  readonly actions: readonly Action[];
  readonly own: boolean;
  readonly field_mask: readonly string[];
}

/** A tenant's rules, by role and then by schema name. */
export type Rules = ReadonlyMap<string, ReadonlyMap<string, Rule>>;

/** What a preview token shows. */
export interface Preview {
  readonly entryId: string;
  readonly typeName: string;
  /** The type's id or, with a mask, its stamp: a masked field that was renamed would show. */
  readonly typeKey: string;
  /** The fields that are masked for whoever made the token. */
  readonly mask: readonly string[];
}

/** All that a caller's rights follow from. */
export interface Grantee {
  readonly userId: string;
  readonly roles: readonly string[];
  /** Absent if no rule names one of the roles. */
  readonly rules?: Rules;
  /** The content types that an API key is limited to. Empty means all. */
  readonly schemas: readonly string[];
  /** What an API key is limited to. Absent means all that the roles allow. */
  readonly actions?: readonly KeyAction[];
  /** On a read that has a preview token. */
  readonly preview?: Preview;
}

/** What a caller may do to an entry or a file. */
export interface Rights {
  /** Each allowed action, with the names of the fields that are masked for it. */
  readonly actions: ReadonlyMap<Action, readonly string[]>;
  /** Whoever may read and change an entry also sees its drafts, its private fields and the bin. */
  readonly isEditor: boolean;
}

export type Whose = 'own' | 'others';

/** An entry or a file. */
export interface Owned {
  readonly createdBy: string | null;
}

const EVERYTHING: Rule = { actions: ACTIONS, own: false, field_mask: [] };

/** These hold for a type until a rule names the role for it. */
const DEFAULT_RULES = new Map<string, Rule>([
  ['viewer', { actions: ['read', 'history'], own: false, field_mask: [] }],
  ['editor', EVERYTHING],
]);

const ALL_RIGHTS = addUp([EVERYTHING], 'others');
const NO_RIGHTS = addUp([], 'others');
const RIGHTS_BY_RULE = new WeakMap<Rule, Record<Whose, Rights>>();

/**
 * Decides what a caller's roles and `schemas` allow on the entries of a type, or on files. Every
 * other check of access to them asks this function.
 */
export function rightsOf(caller: Grantee, schema: string, whose: Whose): Rights {
  const { roles, rules, schemas, preview } = caller;
  if (preview) return rightsInPreview({ ...caller, preview: undefined }, preview, schema, whose);
  if (schemas.length > 0 && !schemas.includes(schema)) return NO_RIGHTS;
  if (hasRole(caller, rules ? 'admin' : 'editor')) return ALL_RIGHTS;
  const applying = roles.flatMap((role) => ruleFor(rules, role, schema) ?? []);
  const [only, another] = applying;
  return only && !another ? rightsUnder(only)[whose] : addUp(applying, whose);
}

/** One read asks many times, and most callers have one role. */
function rightsUnder(rule: Rule): Record<Whose, Rights> {
  let rights = RIGHTS_BY_RULE.get(rule);
  if (!rights) {
    rights = { own: addUp([rule], 'own'), others: addUp([rule], 'others') };
    RIGHTS_BY_RULE.set(rule, rights);
  }
  return rights;
}

/** A preview shows what readers will see, so nobody is an editor in one. */
function rightsInPreview(caller: Grantee, preview: Preview, schema: string, whose: Whose): Rights {
  const isPreviewed = schema === preview.typeName;
  const mask = rightsOf(caller, schema, whose).actions.get('read');
  if (!mask && !(isPreviewed && caller.roles.includes(ANONYMOUS))) return NO_RIGHTS;
  const field_mask = [...(mask ?? []), ...(isPreviewed ? preview.mask : [])];
  return addUp([{ actions: ['read'], own: false, field_mask }], whose);
}

export function isPreviewOf({ preview }: Grantee, type: { id: string; stamp: string }): boolean {
  return preview?.typeKey === type.id || preview?.typeKey === type.stamp;
}

function ruleFor(rules: Rules | undefined, role: string, schema: string): Rule | undefined {
  const ofRole = rules?.get(role);
  return ofRole?.get(schema) ?? ofRole?.get(ANY_SCHEMA) ?? DEFAULT_RULES.get(role);
}

/** An action is allowed if any rule allows it. A field is masked if all of those rules mask it. */
function addUp(rules: readonly Rule[], whose: Whose): Rights {
  const actions = new Map<Action, readonly string[]>();
  for (const { actions: allowed, own, field_mask } of rules) {
    if (own && whose === 'others') continue;
    for (const action of allowed) {
      const masked = actions.get(action)?.filter((name) => field_mask.includes(name));
      actions.set(action, masked ?? field_mask);
    }
  }
  if (!actions.has('read')) actions.delete('history');
  const mayChange = actions.has('update') || actions.has('delete') || actions.has('publish');
  const isAuthor = whose === 'own' && actions.has('create');
  return { actions, isEditor: actions.has('read') && (mayChange || isAuthor) };
}

/** The rights on one entry or file. Without one: those that hold on all that the caller may read. */
export function rightsOn(caller: Grantee, schema: string, owned?: Owned): Rights {
  if (owned) return rightsOf(caller, schema, owned.createdBy === caller.userId ? 'own' : 'others');
  const onOthers = rightsOf(caller, schema, 'others');
  return onOthers.actions.has('read') ? onOthers : rightsOf(caller, schema, 'own');
}

/** Whether the caller may do anything at all with this type. */
export function mayUseSchema(caller: Grantee, schema: string): boolean {
  return rightsOf(caller, schema, 'own').actions.size > 0;
}

/** Whether the roles and `schemas` allow reading some of this type, which linking to it needs. */
export function mayRead(caller: Grantee, schema: string): boolean {
  return rightsOf(caller, schema, 'own').actions.has('read');
}

export function hasMask({ roles, rules }: Grantee, schema: string): boolean {
  return roles.some((role) => ruleFor(rules, role, schema)?.field_mask.length);
}

export function assertMayRead(caller: Grantee, schema: string): void {
  if (!mayRead(caller, schema)) throw forbidden(caller, schema, 'read');
}

/** Throws the 403 unless the caller may do this to some of a type's entries, or to some files. */
export function assertMay(caller: Grantee, schema: string, action: Action): void {
  assertKeyAllows(caller, action);
  if (!rightsOf(caller, schema, 'own').actions.has(action)) throw forbidden(caller, schema, action);
}

export function assertKeyAllows({ actions }: Grantee, action: Action): void {
  const needed = action === 'publish' ? 'update' : action;
  if (actions && !actions.includes(needed)) {
    throw new ForbiddenException(`this needs the action ${needed}, which this API key lacks`);
  }
}

/** The 403 for an action that `rightsOf` lacks. It names what is in the way. */
export function forbidden(caller: Grantee, schema: string, action: Action): ForbiddenException {
  const isMedia = schema === MEDIA_SCHEMA;
  if (caller.schemas.length > 0 && !caller.schemas.includes(schema)) {
    return new ForbiddenException(
      isMedia
        ? `this API key needs ${MEDIA_SCHEMA} among its schemas to use files`
        : `this API key may not use the content type ${schema}`,
    );
  }
  const verb = action === 'history' ? 'read the history of' : action;
  const objects = isMedia ? 'files' : `entries of ${schema}`;
  return new ForbiddenException(
    rightsOf(caller, schema, 'own').actions.has(action)
      ? `your role may ${verb} only the ${objects} that you made`
      : `your role may not ${verb} ${objects}`,
  );
}
