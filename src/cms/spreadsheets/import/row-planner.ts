import { isDeepStrictEqual } from 'node:util';
import { isValueField } from '../../content-types/content-type.model.js';
import type { ContentType, ValueField } from '../../content-types/content-type.model.js';
import { canonical } from '../../content-types/values/json.js';
import type { Data } from '../../entries/input/entry-input.js';
import { accept, refuse, type Checked } from '../../fields/checked.js';
import { handlerOf } from '../../fields/handlers.js';
import { readId } from '../../fields/types/relation.js';
import type { CallerContext } from '../../platform/context/caller-context.js';
import { forEachYielding } from '../../platform/yielder.js';
import { readCell, readList, toValue } from '../cells/values.js';
import { isLinkList, type EntryRow, type EntryRows } from '../entry-rows.js';
import { columnLetters, isBlank, textOf, type Cell, type Row } from '../files/sheet.js';
import { memberOf, type Target } from './columns.js';
import type { ImportErrorDto, ImportOptionsDto } from './import.dto.js';
import type { SeenValues } from './seen-values.js';
import type { Table } from './table.js';

const MAX_QUOTED_LENGTH = 60;
const TOTAL = /^(grand |sub-?)?(totals?|sum|summe|gesamt|totale|totaal):?$/i;

/** What one row asks for. An update has only the fields that differ, so it may have none. */
export interface RowPlan {
  row: number;
  entry?: { id: string; version: number };
  data: Data;
  errors: ImportErrorDto[];
}

export interface BoundColumn {
  index: number;
  target: Target;
}

/** The value of a row's cell in one column. */
type ColumnReader = (cell: Cell) => Checked<unknown>;

type Relation = Extract<Target, { kind: 'relation' }>;

/** Turns rows into creates and updates. It only reads. */
export class RowPlanner {
  private readonly columns: BoundColumn[];
  private readonly indexes: Set<number>;

  /** @param match The column by which a row finds its entry. */
  constructor(
    private readonly entries: EntryRows,
    private readonly type: ContentType,
    private readonly table: Table,
    private readonly match: BoundColumn | undefined,
    private readonly options: ImportOptionsDto,
  ) {
    this.indexes = new Set(table.columns.map(({ index }) => index));
    this.columns = table.columns.flatMap(({ index, target }) =>
      target && target.kind !== 'ignored' && target.kind !== 'id' ? [{ index, target }] : [],
    );
  }

  async plan(context: CallerContext, rows: Row[]): Promise<RowPlan[]> {
    const readers: ColumnReader[] = [];
    for (const column of this.columns) readers.push(await this.readerOf(context, column, rows));

    const plans = new Map<Row, RowPlan>();
    for await (const [row, found] of this.matches(context, rows)) {
      plans.set(row, this.planRow(row, readers, found));
    }
    const all: RowPlan[] = [];
    await forEachYielding(rows, (row) => all.push(plans.get(row) ?? this.planRow(row, readers)));
    return all;
  }

  /** Refuses a row that has an earlier row's entry, or a unique value that an earlier row takes. */
  checkRepeats(plan: RowPlan, seen: SeenValues): void {
    const claim = (field: string, value: unknown): void => {
      const earlier = seen.add(`${field}\n${canonical(JSON.stringify(value))}`, plan.row);
      if (earlier === undefined) return;
      const message = field
        ? `${field} must be unique, and row ${earlier} has the same`
        : `row ${earlier} is for the same entry`;
      plan.errors.push({
        row: plan.row,
        field: field || (this.match?.target.name ?? null),
        message,
      });
    };
    if (plan.entry) claim('', plan.entry.id);
    for (const field of this.type.fields) {
      if (!field.unique) continue;
      const unsaid = !plan.entry && isValueField(field) ? field.default : null;
      const value = Object.hasOwn(plan.data, field.name) ? plan.data[field.name] : unsaid;
      if ((value ?? '') !== '') claim(field.name, value);
    }
  }

  /** A file's last row that has only a word such as "Total", and numbers, would become an entry. */
  checkLastRow(plan: RowPlan): void {
    const [label, ...others] = Object.values(plan.data).filter(
      (value) => typeof value !== 'number',
    );
    if (plan.entry || others.length > 0 || typeof label !== 'string' || !TOTAL.test(label)) return;
    const message = 'this row seems to hold totals: delete it or, if it is an entry, move it up';
    plan.errors = [{ row: plan.row, field: null, message }];
  }

  private planRow(row: Row, readers: ColumnReader[], found?: EntryRow): RowPlan {
    const entry = found && { id: found.entry.id, version: found.entry.version };
    const plan: RowPlan = { row: row.number, entry, data: {}, errors: [] };
    const fault = this.shapeFault(row);
    if (fault) return { ...plan, errors: [{ row: row.number, field: null, message: fault }] };
    const note = (field: string, cell: Cell, reason: string): void => {
      const value = isBlank(cell) ? '' : ` ${quoted(cell)}`;
      plan.errors.push({ row: row.number, field, message: `${field}${value} ${reason}` });
    };

    const values = new Map<string, unknown>();
    for (const [at, { index, target }] of this.columns.entries()) {
      const [name, cell = ''] = [memberOf(target), row.cells[index]];
      const stored = found?.values.get(name);
      // A cell that is as it was exported changes nothing, even if it would be read as another value.
      const isJson = target.kind === 'value' && target.field.field_type === 'json';
      if (textOf(cell) === String(toValue(stored, isJson))) continue;
      if (isBlank(cell)) {
        const hasOwnValue =
          (stored ?? null) !== null && !found?.entry.fallback_fields?.includes(name);
        if (hasOwnValue && target.kind !== 'status') values.set(name, null);
        continue;
      }
      const read = (readers[at] as ColumnReader)(cell);
      if (read.kind === 'refused') note(name, cell, read.reason);
      else if (!isDeepStrictEqual(read.value, stored)) values.set(name, read.value);
    }
    if (this.match && !found) {
      const { index, target } = this.match;
      const cell = row.cells[index] ?? '';
      if (target.kind === 'id' && !isBlank(cell)) {
        note(
          target.name,
          cell,
          `names no entry: send another match, or columns={"${target.name}":null} to create entries`,
        );
      } else if (target.kind !== 'id' && isBlank(cell)) {
        note(target.name, cell, 'is empty, and rows are matched by it');
      }
    }
    plan.data = Object.fromEntries(values);
    return plan;
  }

  private shapeFault({ cells }: Row): string | undefined {
    const stray = cells.findIndex((cell, index) => !this.indexes.has(index) && !isBlank(cell));
    if (stray !== -1)
      return `this row has a value in column ${columnLetters(stray)}, which has no header`;
    const needed = (this.columns.at(-1)?.index ?? 0) + 1;
    if (!this.table.hasWholeRows || cells.length >= needed) return undefined;
    return `this row has only ${cells.length} of the header's ${needed} cells`;
  }

  /** Each row that has an entry, with that entry. Only a page of entries is in memory at once. */
  private async *matches(context: CallerContext, rows: Row[]): AsyncGenerator<[Row, EntryRow]> {
    if (!this.match) return;
    const { index, target } = this.match;
    const field = target.kind === 'value' ? target.field : undefined;
    const rowsByKey = new Map<string, Row[]>();
    for (const row of rows) {
      for (const key of this.keysOf(field, row.cells[index] ?? '')) {
        if (!rowsByKey.get(key)?.push(row)) rowsByKey.set(key, [row]);
      }
    }
    const fields = this.columns.flatMap((column) =>
      'field' in column.target ? [column.target.field] : [],
    );
    const query = {
      key: field?.name ?? 'id',
      values: rowsByKey.keys(),
      locale: this.options.locale,
    };
    const exact = new Set<Row>();
    for await (const found of this.entries.withKeys(context, this.type, fields, query)) {
      const key = field ? String(found.values.get(field.name)) : found.entry.id;
      for (const row of rowsByKey.get(key) ?? []) {
        if (!exact.has(row)) yield [row, found];
        if (textOf(row.cells[index]) === key) exact.add(row);
      }
    }
  }

  /** What a cell may stand for in a unique field or, with none, as an id. Text also stands for itself, untrimmed. */
  private keysOf(field: ValueField | undefined, cell: Cell): string[] {
    if (isBlank(cell)) return [];
    if (!field) return valuesOf([readId(textOf(cell).trim())]);
    const read = valuesOf([readCell(field, cell, this.options)]);
    const candidates = field.field_type === 'text' ? [textOf(cell), ...read] : read;
    return [
      ...new Set(valuesOf(candidates.map((each) => handlerOf(field).read(each))).map(String)),
    ];
  }

  private async readerOf(
    context: CallerContext,
    { index, target }: BoundColumn,
    rows: Row[],
  ): Promise<ColumnReader> {
    if (target.kind === 'value') return (cell) => readCell(target.field, cell, this.options);
    if (target.kind !== 'relation') return (cell) => accept(textOf(cell).trim().toLowerCase());

    const isList = isLinkList(target.field);
    const itemsOf = (cell: Cell): Checked<Cell[]> => (isList ? readList(cell) : accept([cell]));
    const items = valuesOf(rows.map(({ cells }) => itemsOf(cells[index] ?? ''))).flat();
    const findOne = await this.targetFinder(context, target, items);
    return (cell) => {
      const named = itemsOf(cell);
      if (named.kind === 'refused') return named;
      const ids = named.value.map(findOne);
      return (
        ids.find((id) => id.kind === 'refused') ?? accept(isList ? valuesOf(ids) : valuesOf(ids)[0])
      );
    };
  }

  /** Looks up the entries that these cells name, by each of the target's unique fields. */
  private async targetFinder(
    context: CallerContext,
    { name, field, to, keys }: Relation,
    cells: Cell[],
  ): Promise<(cell: Cell) => Checked<string>> {
    const idIn = (cell: Cell): string | undefined =>
      name === field.name ? this.keysOf(undefined, cell)[0] : undefined;
    const ids = new Map<string, string>();
    for (const key of keys) {
      const values = new Set(cells.flatMap((cell) => (idIn(cell) ? [] : this.keysOf(key, cell))));
      for await (const found of this.entries.withKeys(context, to, [key], {
        key: key.name,
        values,
      })) {
        ids.set(`${key.name}\n${String(found.values.get(key.name))}`, found.entry.id);
      }
    }
    return (cell) => {
      const found = keys.flatMap((key) =>
        this.keysOf(key, cell)
          .flatMap((value) => ids.get(`${key.name}\n${value}`) ?? [])
          .slice(0, 1),
      );
      const [id = idIn(cell), other] = new Set(found);
      if (other)
        return refuse(
          'ambiguous',
          `fits two entries: name the column ${field.name}.${keys[0]?.name ?? ''}, or by another unique field`,
        );
      if (id) return accept(id);
      const by = keys.map((key) => key.name).join(' or ') || 'id';
      return refuse('not_found', `names no entry: none that exists has the ${by} ${quoted(cell)}`);
    };
  }
}

const valuesOf = <T>(checked: Checked<T>[]): T[] =>
  checked.flatMap((each) => (each.kind === 'accepted' ? [each.value] : []));

function quoted(cell: Cell): string {
  const text = textOf(cell).trim();
  return JSON.stringify(
    text.length > MAX_QUOTED_LENGTH ? `${text.slice(0, MAX_QUOTED_LENGTH)}…` : text,
  );
}
