import { accept, findUnstorable, refuse, wrongType } from '../../fields/checked.js';
import type { Checked, Refused } from '../../fields/checked.js';
import type { Json } from '../../fields/field-handler.js';
import { handlerOf } from '../../fields/handlers.js';
import { Yielder } from '../../platform/yielder.js';
import {
  BLOCK_TYPE,
  componentsOf,
  isList,
  isNested,
  isRelation,
  isValueField,
} from '../content-type.model.js';
import type { Component, Field, ValueField } from '../content-type.model.js';
import { PatternMatcher } from '../patterns/patterns.js';
import { checkRules } from './validation-rules.js';
import { isComposite, isRecord } from './json.js';
import { componentFor, memberField, type Instance } from './nested.js';
import { MAX_REPORTED } from './problems.js';

const MAX_LIST_LENGTH = 1000;
/** The items of lists and the objects of components, at every depth of one field's value. */
const MAX_PARTS = 5000;
/** Without it, a few kilobytes of `{}` would grow into an entry of hundreds of megabytes. */
const MAX_FILLED_KIB = 128;

export const REQUIRED = refuse('required', 'is required');

/** The state of one field's check. */
interface Run {
  /** The value met an earlier definition, and is brought in line with this one where that is possible. */
  isStored: boolean;
  refusals: Refused[];
  parts: number;
}

/**
 * Checks the values of one entry against their fields, at any depth, and gives the JSON text to
 * store. Every write passes here, so this is also where HTML is sanitised.
 */
export class ValueChecker {
  /** Whether sanitising has changed a value. */
  hasSanitized = false;
  private readonly patterns = new PatternMatcher();
  private readonly yielder = new Yielder();
  private filledBytes = 0;

  /** @param isDraft A draft may lack required values. */
  constructor(readonly isDraft = false) {}

  check(field: ValueField, input: unknown): Promise<Checked<string>> {
    return this.run(field, input, false);
  }

  /** For a value that is stored already. An object that the field can't hold is never parsed. */
  async checkStored(field: ValueField, json: string): Promise<Checked<string>> {
    if (handlerOf(field).isOpaque) return accept(json);
    const isListOfScalars = /^\[[^[{]/.test(json);
    const isMisfit = isComposite(json) && !isNested(field) && !isListOfScalars;
    return this.run(field, isMisfit ? {} : JSON.parse(json), true);
  }

  private async run(field: Field, input: unknown, isStored: boolean): Promise<Checked<string>> {
    const run: Run = { isStored, refusals: [], parts: 0 };
    const value = await this.value(run, field, input, '');
    if (run.parts > MAX_PARTS) {
      return refuse('too_long', `must hold at most ${MAX_PARTS} items and components in all`);
    }
    if (this.filledBytes > MAX_FILLED_KIB * 1024) {
      return refuse('too_long', `would take over ${MAX_FILLED_KIB} KiB of defaults: send values`);
    }
    const [first, ...others] = run.refusals;
    if (!first) return accept(JSON.stringify(value));
    return others.length > 0 ? { ...first, others } : first;
  }

  private async value(run: Run, field: Field, given: unknown, path: string): Promise<Json> {
    const input = run.isStored ? reshaped(field, given) : given;
    const isNeeded = field.required && !this.isDraft;
    if (input === null) return isNeeded ? report(run, path, REQUIRED) : null;
    const isBlank = handlerOf(field).blankIsNull && typeof input === 'string' && !input.trim();
    if (isBlank && !isNeeded) return null;
    if (!isList(field)) return this.item(run, field, input, path);

    if (!Array.isArray(input)) return report(run, path, wrongType('a list'));
    if (input.length > MAX_LIST_LENGTH) {
      return report(run, path, refuse('too_long', `must have at most ${MAX_LIST_LENGTH} items`));
    }
    if (input.length === 0 && isNeeded) {
      return report(run, path, refuse('required', 'is required, and needs at least one item'));
    }
    const items: Json[] = [];
    for (const [at, item] of input.entries()) {
      if (run.parts > MAX_PARTS || run.refusals.length >= MAX_REPORTED) break;
      items.push(await this.item(run, field, item, `${path}.${at}`));
      await this.yielder.yieldIfDue();
    }
    return isRelation(field) ? [...new Set(items)] : items;
  }

  private async item(run: Run, field: Field, input: unknown, path: string): Promise<Json> {
    if (isList(field) || isNested(field)) run.parts++;
    if (run.parts > MAX_PARTS) return null;
    if (input === null) return report(run, path, refuse('invalid_type', 'must not be null'));
    const handler = handlerOf(field);
    let read = handler.read(handler.references ? idOf(input) : input);
    if (read.kind === 'accepted' && handler.sanitize) {
      read = await handler.sanitize(read.value);
      this.hasSanitized ||= read.kind === 'accepted' && read.value !== input;
    }
    if (read.kind === 'refused') return report(run, path, read);
    if (isNested(field)) return this.instance(run, field, read.value as Instance, path);
    if (!isValueField(field) || field.validation.length === 0) return read.value;
    const refused = await checkRules(field.validation, read.value, this.patterns);
    return refused ? report(run, path, refused) : read.value;
  }

  private async instance(run: Run, field: Field, input: Instance, path: string): Promise<Json> {
    const component = componentFor(field, input);
    if (!component || (input[BLOCK_TYPE] ?? component.name) !== component.name) {
      const names = [...componentsOf(field).keys()].join(', ');
      const refused = refuse('unknown_component', `must name one of the components ${names}`);
      return report(run, `${path}.${BLOCK_TYPE}`, refused);
    }
    const members = new Map<string, Json>();
    if (field.field_type === 'blocks') members.set(BLOCK_TYPE, component.name);
    const given = new Map(Object.entries(input));
    given.delete(BLOCK_TYPE);
    for (const inner of component.fields) this.fillIn(run, inner, given);

    for (const [name, member] of given) {
      if (run.refusals.length >= MAX_REPORTED) break;
      const inner = memberField(component, name);
      const refused = inner ? undefined : checkRemoved(component, name, member);
      if (refused) report(run, `${path}.${name.slice(0, 100)}`, refused);
      members.set(name, inner ? await this.value(run, inner, member, `${path}.${name}`) : member);
    }
    return Object.fromEntries(members);
  }

  /** A stored object gains a default only where it must, as a stored entry does. */
  private fillIn(run: Run, field: Field, members: Map<string, Json>): void {
    const held = members.get(field.name);
    const isOpen = run.isStored ? field.required && (held ?? null) === null : held === undefined;
    if (!isOpen) return;
    const fallback = isValueField(field) ? field.default : undefined;
    if (fallback !== undefined) {
      if (!run.isStored) this.filledBytes += JSON.stringify(fallback).length;
      if (this.filledBytes <= MAX_FILLED_KIB * 1024) members.set(field.name, fallback);
    } else if (field.required && !this.isDraft) {
      // The check of this null then reports it.
      members.set(field.name, null);
    }
  }
}

function report(run: Run, path: string, refused: Refused): null {
  run.refusals.push(path ? { ...refused, path } : refused);
  return null;
}

/** A populated file or entry stands for its id, so that what was read can be sent back. */
export const idOf = (given: unknown): unknown =>
  isRecord(given) && typeof given.id === 'string' ? given.id : given;

/** Follows a change of `multiple`, where that loses nothing. */
function reshaped(field: Field, value: unknown): unknown {
  if (value === null || handlerOf(field).isOpaque) return value;
  if (isList(field)) return Array.isArray(value) ? value : [value];
  return Array.isArray(value) && value.length <= 1 ? (value[0] ?? null) : value;
}

/** Entries keep the values of a component's removed fields, so those may be sent back. */
function checkRemoved(component: Component, name: string, value: Json): Refused | undefined {
  if (component.formerNames.includes(name)) return findUnstorable(value);
  const names = component.fields.map((field) => field.name).slice(0, 30);
  const advice = names.length > 0 ? `: use ${names.join(', ')}` : '';
  return refuse('unknown_field', `is not a field of the component ${component.name}${advice}`);
}
