import { isDeepStrictEqual } from 'node:util';
import { Injectable } from '@nestjs/common';
import {
  defaultsOf,
  findField,
  isBelongsTo,
  isRelation,
} from '../../content-types/content-type.model.js';
import type { ContentType } from '../../content-types/content-type.model.js';
import { translationOf } from '../../content-types/locales/localized-types.js';
import { isRecord } from '../../content-types/values/json.js';
import { Problems } from '../../content-types/values/problems.js';
import { systemIn } from '../../platform/context/caller-context.js';
import { newId } from '../../platform/database/tables.js';
import { ValidationFailed, type FieldError } from '../../platform/errors/validation-failed.js';
import type { Actor } from '../../platform/events/write-events.js';
import { Yielder } from '../../platform/yielder.js';
import type { EntryAction, EntryChange } from '../entry.events.js';
import { NOTHING_PENDING } from '../entry.model.js';
import type { Entry, EntryInput, HeldEntry, Links } from '../entry.model.js';
import { EntryInputReader, type Data } from '../input/entry-input.js';
import type { JsonText } from '../json/json-text.js';
import { joinMembers, withMembers } from '../json/members.js';
import { linksIn } from '../locales/fallback.js';
import { toStoredInput } from '../locales/translating.js';
import { toEntryDto } from '../reading/entry-view.js';
import { LinkRepository } from '../storage/link.repository.js';
import type { Item } from '../writing/creation.js';
import { readChanges } from '../writing/entry-validator.js';
import { HookFailed, HookRunner } from './hook-runner.js';
import type { CallerId, EntryWrite } from './hook.decorators.js';

const AFTER_ACTIONS: Partial<Record<EntryAction, EntryWrite['action']>> = {
  'entry.create': 'create',
  'entry.update': 'update',
  'entry.publish': 'update',
  'entry.unpublish': 'update',
  'entry.undelete': 'undelete',
};

/** Shows writes to the extensions' hooks as plain objects, and reads back what the hooks change. */
@Injectable()
export class EntryHooks {
  constructor(
    private readonly runner: HookRunner,
    private readonly links: LinkRepository,
  ) {}

  hasBefore(type: ContentType): boolean {
    return this.runner.has('before', type.name);
  }

  hasAny(typeName: string): boolean {
    return this.runner.has('before', typeName) || this.runner.has('after', typeName);
  }

  /** The items as the hooks leave them. One that is refused has its `refusals`. */
  async beforeCreate(actor: Actor, type: ContentType, items: Item[]): Promise<Item[]> {
    if (!this.hasBefore(type)) return items;
    const yielder = new Yielder();
    const results: Item[] = [];
    for (const item of items) {
      results.push(await this.beforeCreateOne(actor, type, item));
      await yielder.yieldIfDue();
    }
    return results;
  }

  /** The input with what the hooks change, which is held to the type's rules too. */
  async beforeUpdate(
    actor: Actor,
    { type, entry }: HeldEntry,
    present: Links,
    input: EntryInput,
    action: EntryWrite['action'] = 'update',
  ): Promise<EntryInput> {
    this.runner.assertMayNest(entry.id);
    if (!this.hasBefore(type)) return input;
    const status = input.status ?? entry.status;
    const next = { ...entry, status, data: withMembers(entry.data, input.values) };
    const previous = action === 'undelete' ? null : dataOf(type, entry, present);
    const write = { type: type.name, id: entry.id, action, previous, caller: callerOf(actor) };
    const links = new Map([...present, ...input.links]);
    const changed = await this.changesByHooks(type, write, () => dataOf(type, next, links));
    if (Object.keys(changed).length === 0) return input;

    const assigned = await readChanges(
      systemIn(type.tenantId),
      type,
      next,
      changed,
      action === 'draft',
    );
    const added = assignedInLocale({ type, entry: next }, links, assigned, write.caller);
    return {
      ...input,
      values: new Map([...input.values, ...added.values]),
      links: new Map([...input.links, ...added.links]),
      status: added.status ?? input.status,
    };
  }

  async after(
    event: EntryAction,
    actor: Actor,
    type: ContentType,
    changes: EntryChange[],
  ): Promise<void> {
    const action = AFTER_ACTIONS[event];
    if (!action || !this.runner.has('after', type.name)) return;
    const yielder = new Yielder();
    for (const { id, data, oldData, oldLinks, followedBy } of changes) {
      // The event that follows tells of the same write.
      if (followedBy || !data) continue;
      const links = (await this.links.of([id], type.fields.filter(isRelation)))(id);
      await this.runner.run('after', {
        type: type.name,
        id,
        action,
        locale: translationOf(type),
        data: withLists(data, links),
        previous: oldData && withLists(oldData, oldLinks ?? links),
        caller: callerOf(actor),
      });
      await yielder.yieldIfDue();
    }
  }

  /** A hook may fill a required field, so it runs if all that is wrong is a missing value. */
  private async beforeCreateOne(actor: Actor, type: ContentType, item: Item): Promise<Item> {
    if (!isRecord(item.data)) return item;
    const errors: FieldError[] = [];
    const input = await new EntryInputReader(type, new Problems('', errors)).readWhole(item.data);
    if (errors.some(({ code }) => code !== 'required')) return item;

    const entry: Entry = {
      id: newId(),
      status: input.status ?? 'published',
      version: 1,
      data: joinMembers(new Map([...defaultsOf(type.fields), ...input.values])),
      pending: NOTHING_PENDING,
      createdBy: actor.userId,
      createdAt: '',
      updatedAt: '',
    };
    const { id } = entry;
    const links: Links = new Map(
      type.fields.filter(isRelation).map((field) => [field, input.links.get(field) ?? []]),
    );
    this.runner.assertMayNest(id);
    try {
      const changed = await this.changesByHooks(
        type,
        { type: type.name, id, action: 'create', previous: null, caller: callerOf(actor) },
        () => dataOf(type, entry, links),
      );
      return { ...item, id, data: { ...item.data, ...changed } };
    } catch (error) {
      // The hook has relied on a required value, so the 422 for that is the true cause.
      if (errors.length > 0 && isFromMissingValue(error)) return item;
      if (error instanceof ValidationFailed) return { ...item, refusals: error.errors };
      throw error;
    }
  }

  /** The fields that the hooks assign, as a request would send them. */
  private async changesByHooks(
    type: ContentType,
    write: Omit<EntryWrite, 'data'>,
    read: () => Data,
  ): Promise<Data> {
    const [data, original] = [read(), read()];
    await this.runner.run('before', { ...write, locale: translationOf(type), data });
    const names = [...new Set([...Object.keys(original), ...Object.keys(data)])];
    return Object.fromEntries(
      names
        .filter((name) => !isDeepStrictEqual(data[name], original[name]))
        .map((name) => [findField(type, name)?.name ?? name, asInput(data[name])]),
    );
  }
}

/** A translation's write can't change what all locales share, and the hook must not think that it has. */
function assignedInLocale(
  held: HeldEntry,
  links: Links,
  assigned: EntryInput,
  caller: CallerId,
): EntryInput {
  try {
    return toStoredInput(held, links, assigned);
  } catch (error) {
    if (!(error instanceof ValidationFailed)) throw error;
    const names = error.errors.map(({ field }) => field).join(', ');
    const reason = `it assigns ${names}, which all locales share: do that only if the write has no locale`;
    throw new HookFailed(`of ${held.type.name}`, new Error(reason), caller);
  }
}

const isFromMissingValue = (error: unknown): boolean =>
  error instanceof HookFailed &&
  error.cause instanceof TypeError &&
  /undefined|null/.test(error.cause.message);

const callerOf = ({ tenantId, userId }: Actor): CallerId => ({ tenantId, userId });

const asInput = (value: unknown): unknown =>
  value instanceof Date ? value.toISOString() : (value ?? null);

const dataOf = (type: ContentType, entry: Entry, links: Links): Data =>
  withLists(toEntryDto(type, entry, links).data, linksIn(type, entry, links));

/** An entry's data as an editor reads it, with the ids of each `many_to_many` besides. */
function withLists(json: JsonText, links: Links): Data {
  const data = JSON.parse(json.toString()) as Data;
  for (const [field, ids] of links) if (!isBelongsTo(field)) data[field.name] = [...ids];
  return data;
}
