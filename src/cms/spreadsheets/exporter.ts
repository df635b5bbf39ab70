import { Injectable } from '@nestjs/common';
import { Catalog } from '../content-types/catalog/catalog.js';
import { STATUS, findField } from '../content-types/content-type.model.js';
import type { ContentType, Field } from '../content-types/content-type.model.js';
import { choices, LISTS, listIn, type QueryParameters } from '../entries/input/parameters.js';
import { EntryReader } from '../entries/reading/entry-reader.js';
import type { CallerContext } from '../platform/context/caller-context.js';
import { ValidationFailed } from '../platform/errors/validation-failed.js';
import { toValue } from './cells/values.js';
import { EntryRows, idHeaderOf, sheetFields, withDrafts, type EntryRow } from './entry-rows.js';
import type { Value } from './files/sheet.js';

export const FORMATS = {
  csv: 'text/csv; charset=utf-8',
  xlsx: 'application/vnd.openxmlformats-officedocument.spreadsheetml.sheet',
};

export type Format = keyof typeof FORMATS;

/** A sheet has 1,048,576 rows, and the first is the header. */
const MAX_XLSX_ENTRIES = 1_048_575;
const TIMES = ['created_at', 'updated_at'] as const;

interface Column {
  header: string;
  valueIn: (row: EntryRow) => Value;
}

/** Writes the entries of a list query as a file, a page at a time. */
@Injectable()
export class Exporter {
  constructor(
    private readonly catalog: Catalog,
    private readonly reader: EntryReader,
    private readonly rows: EntryRows,
  ) {}

  /** It has read the first page when it resolves, so a bad query is refused before any byte is sent. */
  async export(
    context: CallerContext,
    typeName: string,
    format: Format,
    parameters: QueryParameters,
  ): Promise<AsyncIterable<string | Buffer>> {
    const type = await this.catalog.get(context, typeName);
    const named = listIn(parameters, 'fields');
    const fields = chosenFields(context, type, named);
    const query = {
      ...Object.fromEntries(
        Object.entries(parameters).filter(([name]) => !LISTS.fields.test(name)),
      ),
      // Otherwise an unpublished translation would show its fallback, and an import would store that.
      ...(parameters.locale !== undefined && withDrafts(type)),
    };
    if (
      format === 'xlsx' &&
      (await this.reader.count(context, typeName, query)) > MAX_XLSX_ENTRIES
    ) {
      const message = `format xlsx holds ${MAX_XLSX_ENTRIES} entries at most: use csv, or add filters`;
      throw ValidationFailed.of('format', 'too_long', message);
    }

    const columns = columnsOf(type, fields, named);
    const pages = this.rows.pages(context, type, fields, query);
    const first = await pages.next();
    async function* table(): AsyncGenerator<Value[][]> {
      const toValues = (rows: EntryRow[]): Value[][] =>
        rows.map((row) => columns.map(({ valueIn }) => valueIn(row)));
      yield [columns.map(({ header }) => header), ...toValues(first.value as EntryRow[])];
      for await (const rows of pages) yield toValues(rows);
    }
    return format === 'csv'
      ? (await import('./files/csv.js')).writeCsv(table())
      : (await import('./files/xlsx-writer.js')).writeXlsx(table());
  }
}

function chosenFields(context: CallerContext, type: ContentType, named: string[]): Field[] {
  const offered = sheetFields(context, type);
  if (named.length === 0) return offered;
  const chosen = named.flatMap((name) => {
    const field = findField(type, name);
    if (field && offered.includes(field)) return [field];
    if (['id', STATUS, ...TIMES].includes(name)) return [];
    const message = `fields names ${name}: use ${choices(offered.map((each) => each.name))}`;
    throw ValidationFailed.of('fields', 'unknown_field', message);
  });
  return [...new Set(chosen)];
}

function columnsOf(type: ContentType, fields: Field[], named: string[]): Column[] {
  const isWanted = (name: string): boolean =>
    (named.length === 0 || named.includes(name)) && !findField(type, name);
  const ofValue = (name: string, isJson = false): Column => ({
    header: name,
    valueIn: ({ values }) => toValue(values.get(name), isJson),
  });
  return [
    { header: idHeaderOf(type), valueIn: ({ entry }) => entry.id },
    ...fields.map(({ name, field_type }) => ofValue(name, field_type === 'json')),
    ...(type.with_draft_publish && isWanted(STATUS) ? [ofValue(STATUS)] : []),
    ...TIMES.filter(isWanted).map((name): Column => ({
      header: name,
      valueIn: ({ entry }) => entry[name],
    })),
  ];
}
