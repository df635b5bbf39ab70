import { Injectable } from '@nestjs/common';
import {
  STATUS,
  idMemberOf,
  isBelongsTo,
  isInverse,
  isRelation,
} from '../content-types/content-type.model.js';
import type { ContentType, Field } from '../content-types/content-type.model.js';
import type { EntryDto } from '../entries/entries.dto.js';
import { STATUSES } from '../entries/entry.model.js';
import type { Data } from '../entries/input/entry-input.js';
import type { QueryParameters } from '../entries/input/parameters.js';
import { EntryReader } from '../entries/reading/entry-reader.js';
import { visibleFields } from '../entries/reading/entry-view.js';
import { inGroupsOf } from '../entries/storage/batches.js';
import type { CallerContext } from '../platform/context/caller-context.js';
import { mayRead } from '../platform/context/rights.js';
import { ValidationFailed } from '../platform/errors/validation-failed.js';
import { Yielder } from '../platform/yielder.js';

/** The most that a page holds, and that one filter names. */
const PAGE_SIZE = 200;

/** An entry, with its values by field name. A relation's value is an id, or a list of them. */
export interface EntryRow {
  entry: EntryDto;
  values: Map<string, unknown>;
}

/** The fields that a spreadsheet of this caller's can hold. */
export function sheetFields(context: CallerContext, type: ContentType): Field[] {
  return visibleFields(context, type).filter(
    (field) =>
      !isInverse(field) &&
      !(isLinkList(field) && isRelation(field) && !mayRead(context, field.relation_to)),
  );
}

/** The header of entries' ids, which gives way to a field's name. */
export const idHeaderOf = ({ fields }: ContentType): string =>
  fields.some(({ name }) => name.toLowerCase() === 'id') ? '_id' : 'id';

export const isLinkList = (field: Field): boolean => isRelation(field) && !isBelongsTo(field);

/** Has a list include drafts. Strapi's spelling keeps it apart from a caller's own filter on status. */
export const withDrafts = ({ with_draft_publish }: ContentType): QueryParameters =>
  with_draft_publish ? { [`filters[${STATUS}][$in]`]: [...STATUSES] } : {};

/** Reads entries for spreadsheets through the API's own reader, so the caller's rights hold. */
@Injectable()
export class EntryRows {
  constructor(private readonly reader: EntryReader) {}

  /** Every page of a list query, the first even if it is empty. */
  async *pages(
    context: CallerContext,
    type: ContentType,
    fields: Field[],
    query: QueryParameters,
  ): AsyncGenerator<EntryRow[]> {
    const lists = fields.filter(isLinkList).map(({ name }) => name);
    const selected = fields.map((field) => (isLinkList(field) ? `${field.name}.id` : field.name));
    const status = type.with_draft_publish ? STATUS : 'id';
    const parameters = { ...query, populate: lists, fields: [status, ...selected] };
    const yielder = new Yielder();
    let limit = PAGE_SIZE;
    for (let cursor: string | null | undefined; cursor !== null;) {
      const page = await this.reader
        .page(context, type.name, { limit, cursor }, parameters)
        .catch((error: unknown) => {
          if (limit === 1 || !isTooLarge(error)) throw error;
        });
      if (!page) {
        limit = Math.ceil(limit / 4);
        continue;
      }
      yield page.data.map((entry) => toRow(entry, fields));
      cursor = page.next_cursor;
      await yielder.yieldIfDue();
    }
  }

  /** The entries, drafts included, whose `key` has one of these values. */
  async *withKeys(
    context: CallerContext,
    type: ContentType,
    fields: Field[],
    { key, values, locale }: { key: string; values: Iterable<string>; locale?: string },
  ): AsyncGenerator<EntryRow> {
    for (const some of inGroupsOf(PAGE_SIZE, [...values])) {
      const query = {
        ...withDrafts(type),
        ...(locale && { locale }),
        [`filters[${key}][in]`]: some,
      };
      for await (const rows of this.pages(context, type, fields, query)) yield* rows;
    }
  }
}

const isTooLarge = (error: unknown): boolean =>
  error instanceof ValidationFailed &&
  error.errors.some(
    ({ field, code }) => code === 'too_long' && ['limit', 'populate'].includes(field),
  );

function toRow(entry: EntryDto, fields: Field[]): EntryRow {
  const values = new Map(Object.entries(JSON.parse(entry.data.toString()) as Data));
  for (const field of fields.filter(isRelation)) {
    const ids = isBelongsTo(field)
      ? values.get(idMemberOf(field))
      : (values.get(field.name) as { id: string }[] | undefined)?.map(({ id }) => id);
    values.set(field.name, ids);
  }
  return { entry, values };
}
