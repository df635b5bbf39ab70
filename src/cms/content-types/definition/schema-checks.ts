import { ConflictException } from '@nestjs/common';
import { handlerOf } from '../../fields/handlers.js';
import { ValidationFailed } from '../../platform/errors/validation-failed.js';
import {
  componentNamesOf,
  componentsIn,
  componentsOf,
  isInverse,
  isList,
  isRelation,
  isValueField,
} from '../content-type.model.js';
import type { Component, ContentType, Field, InverseField } from '../content-type.model.js';
import { Problems } from '../values/problems.js';
import { named, type Schema, type SchemaPlan } from './schema-plan.js';

const MAX_DEPTH = 5;
const MAX_COMPONENTS = 1000;
/** A change, a cascade and the list of types each read all of a tenant's definitions. */
const MAX_DEFINITIONS_MIB = 8;

type Owner = Component | ContentType;

/** What is wrong with one property of a field. */
type Fault = [property: string, code: string, reason: string];

/**
 * Checks what definitions say about each other. A fault in one that was sent is a 422, and a fault
 * that the change causes in another is a 409.
 */
export function assertConsistent(before: Schema, plan: SchemaPlan): void {
  const { after } = plan;
  const sent = [...plan.components, ...plan.types].filter(({ proposal }) => proposal);
  const problems = new Problems();
  for (const { after: owner, proposal } of sent) {
    owner.fields.forEach((field, at) => {
      const fault = findFault(owner, field, after) ?? findCycle(owner, field);
      if (fault) problems.within(`${proposal?.prefix ?? ''}fields.${at}.`).add(...fault);
    });
  }
  problems.throwIfAny();

  for (const owner of [...after.types, ...after.components]) {
    const field = owner.fields.find((each) => findFault(owner, each, after));
    if (field) throw stillNeeded(`${owner.name}.${field.name}`, field, after);
  }
  assertShallow(after.components);
  assertFitsTenant(before, after);
}

function findFault(owner: Owner, field: Field, schema: Schema): Fault | undefined {
  if (isValueField(field)) {
    const missing = componentNamesOf(field).find((name) => !named(schema.components, name));
    if (!missing) return field.from ? checkSource(owner, field, field.from) : undefined;
    const property = field.component ? 'component' : 'components';
    const advice = choices(schema.components, 'define it first');
    return [property, 'not_found', `names ${missing}, which is not a component: ${advice}`];
  }
  const target = named(schema.types, field.relation_to);
  if (target) return isInverse(field) ? checkVia(owner, field, target) : undefined;
  return ['relation_to', 'not_found', `names ${field.relation_to}, which is not a content type`];
}

function checkSource(owner: Owner, slug: Field, name: string): Fault | undefined {
  const sources = owner.fields.filter(
    (field) => field !== slug && handlerOf(field).searchText && !isList(field),
  );
  const source = named(sources, name);
  if (!source) {
    const advice = choices(sources, 'add one first');
    return ['from', 'not_found', `names ${name}, which is not a field of text: ${advice}`];
  }
  if (!source.private || slug.private) return undefined;
  return ['from', 'not_allowed', `names ${name}, which is private: the slug would reveal it`];
}

function checkVia(owner: Owner, { via }: InverseField, target: ContentType): Fault | undefined {
  const back = target.fields.filter(isRelation).filter((field) => field.relation_to === owner.name);
  if (named(back, via)) return undefined;
  const reason = `names ${via}, which is not a relation from ${target.name} to ${owner.name}`;
  return ['via', 'not_found', `${reason}: ${choices(back, 'define that first')}`];
}

function findCycle(owner: Owner, field: Field): Fault | undefined {
  if (!isValueField(field) || !componentsIn([field]).some((inner) => inner === owner)) return;
  const reason = `leads back to ${owner.name}, and a component can't hold itself: for a tree, use a relation`;
  return [field.component ? 'component' : 'components', 'cycle', reason];
}

function choices(options: readonly { name: string }[], ifNone: string): string {
  const names = options.slice(0, 30).map(({ name }) => name);
  return names.length > 0 ? `use one of ${names.join(', ')}` : ifNone;
}

function stillNeeded(place: string, field: Field, schema: Schema): ConflictException {
  if (isValueField(field)) {
    const name = componentNamesOf(field).find((each) => !named(schema.components, each));
    return new ConflictException(`the field ${place} uses the component ${name}`);
  }
  const via = isInverse(field) && named(schema.types, field.relation_to) && field.via;
  return new ConflictException(
    via
      ? `the relation ${place} is the other side of ${field.relation_to}.${via}: remove it first`
      : `the relation ${place} points to ${field.relation_to}`,
  );
}

/** The components must have no cycle. */
function assertShallow(components: Component[]): void {
  if (components.length > MAX_COMPONENTS) {
    const message = `name would take the tenant over ${MAX_COMPONENTS} components`;
    throw ValidationFailed.of('name', 'too_long', message);
  }
  const chains = new Map<Component, string[]>();
  const longestChainFrom = (component: Component): string[] => {
    let chain = chains.get(component);
    if (chain) return chain;
    const inner = component.fields.flatMap((field) => [...componentsOf(field).values()]);
    const below = inner.map(longestChainFrom).reduce((a, b) => (b.length > a.length ? b : a), []);
    chain = [component.name, ...below];
    if (chain.length > MAX_DEPTH) {
      const message = `fields would nest components more than ${MAX_DEPTH} deep: ${chain.join(' > ')}`;
      throw ValidationFailed.of('fields', 'too_deep', message);
    }
    chains.set(component, chain);
    return chain;
  };
  components.forEach(longestChainFrom);
}

/** A change that doesn't add to the total always fits. Each type counts with its components. */
function assertFitsTenant(before: Schema, after: Schema): void {
  const bytes = bytesOf(after);
  if (bytes <= MAX_DEFINITIONS_MIB * 2 ** 20 || bytes <= bytesOf(before)) return;
  const message = `fields would take the tenant's definitions over ${MAX_DEFINITIONS_MIB} MiB in all`;
  throw ValidationFailed.of('fields', 'too_long', message);
}

function bytesOf({ types, components }: Schema): number {
  const sizeOf = ({ fields }: Owner): number => Buffer.byteLength(JSON.stringify(fields));
  const sizes = new Map(components.map((component) => [component.name, sizeOf(component)]));
  const copies = types.flatMap(({ fields }) => componentsIn(fields));
  const all = [
    ...types.map(sizeOf),
    ...sizes.values(),
    ...copies.map(({ name }) => sizes.get(name)),
  ];
  return all.reduce((sum: number, size = 0) => sum + size, 0);
}
