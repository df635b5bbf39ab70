import { ConflictException, Injectable } from '@nestjs/common';
import { ContentTypeRepository } from '../../content-types/catalog/content-type.repository.js';
import {
  STATUS,
  findField,
  isBelongsTo,
  isNested,
  isRelation,
  isValueField,
} from '../../content-types/content-type.model.js';
import type { ContentType } from '../../content-types/content-type.model.js';
import { hasValue, isSameJson } from '../../content-types/values/json.js';
import { missingIn } from '../../content-types/values/nested.js';
import { Problems } from '../../content-types/values/problems.js';
import { REQUIRED, ValueChecker } from '../../content-types/values/value-checker.js';
import type { Json } from '../../fields/field-handler.js';
import { Config } from '../../platform/config/config.js';
import { ANONYMOUS, assertMayRead } from '../../platform/context/rights.js';
import { ValidationFailed } from '../../platform/errors/validation-failed.js';
import { Yielder } from '../../platform/yielder.js';
import { assertWritable, includes, visibleEntries, type Visibility } from '../entry-access.js';
import type { Entry, EntryInput, HeldEntry, Links, Writer } from '../entry.model.js';
import { EntryInputReader, type Data } from '../input/entry-input.js';
import { splitMembers, type MemberChanges } from '../json/members.js';
import { dataIn } from '../locales/fallback.js';
import { ValueReferences, mayHoldReferences, referencesIn } from '../relations/value-references.js';
import type { LinkRights } from '../relations/value-references.js';
import { EntryRepository } from '../storage/entry.repository.js';

/** Updates could otherwise grow an entry without end, a field at a time. */
const MAX_ENTRY_BYTES = 8 * 2 ** 20;

interface NewLinks {
  links: Links;
  /** These name files too, and entries inside components. */
  values: MemberChanges;
  problems: Problems;
}

/** The checks of a write that go beyond single values: its size, and what its links and files name. */
@Injectable()
export class EntryValidator {
  constructor(
    private readonly entries: EntryRepository,
    private readonly types: ContentTypeRepository,
    private readonly references: ValueReferences,
    private readonly config: Config,
  ) {}

  /** An entry that is too large already can still be changed, as long as it doesn't grow. */
  assertFits(entry: Entry, data: string): void {
    const most = Math.max(MAX_ENTRY_BYTES, this.config.get('MAX_BODY_BYTES'));
    const bytes = Buffer.byteLength(data);
    if (bytes <= most || bytes <= Buffer.byteLength(entry.data)) return;
    const message = `data would take the entry over ${most} bytes, the most that one holds`;
    throw ValidationFailed.of('data', 'too_long', message);
  }

  /** Call it once a new entry is stored, or one is back from the bin. */
  async assertSingle(type: ContentType): Promise<void> {
    if (!type.single || (await this.entries.lockSingle(type)).length < 2) return;
    throw new ConflictException(`${type.name} is a single type, which holds one entry only`);
  }

  /**
   * Keeps the targets of new links from being deleted, and notes a problem for a missing one.
   *
   * @param stored The entry's data so far. A writer may keep links in it that they could not make.
   */
  async holdTargets(
    writer: Writer,
    type: ContentType,
    writes: NewLinks[],
    stored?: string,
  ): Promise<void> {
    for (const field of type.fields.filter(isRelation)) {
      const ids = writes.flatMap(({ links }) => links.get(field) ?? []);
      if (ids.length === 0) continue;
      const visible = await this.linkable(writer, field.relation_to);
      const existing = await this.entries.holdExisting(
        type.tenantId,
        field.relation_to,
        ids,
        visible,
      );
      for (const { links, problems } of writes) {
        const missing = links.get(field)?.find((id) => !existing.has(id));
        if (missing) {
          const reason = `names ${missing}, which is not an entry of ${field.relation_to}`;
          problems.add(field.name, 'not_found', reason);
        }
      }
    }
    const nested = type.fields.filter(isNested);
    const known = stored && nested.length > 0 ? referencesIn(nested, splitMembers(stored)) : [];
    await this.holdReferences(type, writes, {
      known,
      linkable: (name) => this.linkable(writer, name),
    });
  }

  /** The same for the files and entries that are named in values. */
  async holdReferences(
    type: ContentType,
    writes: Omit<NewLinks, 'links'>[],
    rights?: LinkRights,
  ): Promise<void> {
    if (!type.fields.some(mayHoldReferences)) return;
    const bad = await this.references.hold(type.tenantId, type.fields, writes, rights);
    for (const { write, path, code, reason } of bad) write.problems.add(path, code, reason);
  }

  /** Takes the files and entries that are gone out of values that were noted earlier. */
  dropLost(type: ContentType, values: MemberChanges): Promise<void> {
    return this.references.dropLost(type.tenantId, type.fields, values);
  }

  /** Holds what an input points to beyond the present links, or throws the 422. */
  async holdAdded(
    writer: Writer,
    { type, entry }: HeldEntry,
    present: Links,
    { links, values }: EntryInput,
  ): Promise<void> {
    const added: Links = new Map(
      [...links].map(([field, ids]) => [field, without(ids, present.get(field))]),
    );
    const problems = new Problems();
    await this.holdTargets(writer, type, [{ links: added, values, problems }], entry.data);
    problems.throwIfAny();
  }

  /** The input with the present links to entries that the writer can't read, and so didn't send back. */
  async withUnseenLinks(writer: Writer, present: Links, input: EntryInput): Promise<EntryInput> {
    if (!writer.rules) return input;
    const links: Links = new Map(input.links);
    for (const [field, ids] of input.links) {
      const dropped = isBelongsTo(field) ? [] : without(present.get(field) ?? [], ids);
      if (dropped.length === 0) continue;
      const visible = visibleEntries(writer, { name: field.relation_to });
      const seen = (await this.entries.standingOf(dropped)).filter((one) => includes(visible, one));
      links.set(field, [
        ...ids,
        ...without(
          dropped,
          seen.map(({ id }) => id),
        ),
      ]);
    }
    return { ...input, links };
  }

  /** Of links that were noted earlier, those whose targets still exist. It holds them. */
  async surviving(type: ContentType, present: Links, noted: Links): Promise<Links> {
    const links: Links = new Map();
    for (const [field, ids] of noted) {
      // Holding a target that is linked already would deadlock with whoever is deleting it.
      const others = without(ids, present.get(field));
      const held = await this.entries.holdExisting(type.tenantId, field.relation_to, others);
      const left = without(ids, without(others, held));
      links.set(field, isBelongsTo(field) ? left.slice(0, 1) : left);
    }
    return links;
  }

  /** A writer can link only to what they may read. */
  private async linkable(writer: Writer, name: string): Promise<Visibility> {
    const isPublic =
      writer.roles.includes(ANONYMOUS) &&
      (await this.types.find(writer.tenantId, name))?.public_read;
    if (!isPublic) assertMayRead(writer, name);
    return visibleEntries(writer, { name });
  }
}

function without(ids: string[], others: Iterable<string> = []): string[] {
  const unwanted = new Set(others);
  return ids.filter((id) => !unwanted.has(id));
}

/**
 * Holds what was stored under earlier rules to the type's present ones, for the fields that the
 * input names. It leaves each value in the input as it is stored now.
 */
export async function recheck(
  type: ContentType,
  { values, links }: EntryInput,
  problems: Problems,
  isDraft = false,
): Promise<void> {
  const checker = new ValueChecker(isDraft);
  const yielder = new Yielder();
  for (const field of type.fields) {
    const { name } = field;
    const required = field.required && !isDraft;
    const json = values.get(name);
    if (isRelation(field)) {
      if (required && links.get(field)?.length === 0) {
        const reason = `is required, and names no entry of ${field.relation_to} that still exists`;
        problems.add(name, 'required', reason);
      }
    } else if (isValueField(field) && hasValue(json)) {
      values.set(name, problems.take(name, await checker.checkStored(field, json)));
    } else if (required && values.has(name)) {
      problems.take(name, REQUIRED);
    }
    await yielder.yieldIfDue();
  }
}

/** Throws the 422 for the required values that an entry was allowed to lack as a draft. */
export function assertComplete(type: ContentType, data: string, links: Links): void {
  const members = splitMembers(data);
  const problems = new Problems();
  for (const field of type.fields) {
    if (isRelation(field)) {
      if (field.required && !links.get(field)?.length) problems.take(field.name, REQUIRED);
    } else if (field.required || isNested(field)) {
      const value = JSON.parse(members.get(field.name) ?? 'null') as Json;
      for (const path of missingIn(field, value)) problems.take(path, REQUIRED);
    }
  }
  problems.throwIfAny();
}

/** Reads changes to an entry or, with `isForDraft`, to its draft. It throws the 403 or the 422. */
export async function readChanges(
  writer: Writer,
  type: ContentType,
  entry: Entry,
  data: Data,
  isForDraft = false,
): Promise<EntryInput> {
  assertWritable(writer, type, entry, data);
  const problems = new Problems();
  const current = splitMembers(dataIn(type, entry));
  // Checking a shared component would fill in its newer defaults, and so make it look changed.
  const isSentBack = ([name, value]: [string, unknown]): boolean => {
    const field = findField(type, name);
    if (!field || field.localized || !isNested(field)) return false;
    return isSameJson(current.get(name) ?? 'null', JSON.stringify(value));
  };
  const input = await new EntryInputReader(type, problems).readChanges(
    entry.translating
      ? Object.fromEntries(Object.entries(data).filter((member) => !isSentBack(member)))
      : data,
    current,
    isForDraft || (type.with_draft_publish && (data[STATUS] ?? entry.status) === 'draft'),
  );
  problems.throwIfAny();
  return input;
}
