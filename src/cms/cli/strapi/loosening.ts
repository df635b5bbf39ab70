import type { ValueField } from '../../content-types/content-type.model.js';
import type { FieldDto } from '../../content-types/content-types.dto.js';
import { readComponent } from '../../content-types/definition/definition.pipe.js';
import { ValueChecker } from '../../content-types/values/value-checker.js';
import { ValidationFailed } from '../../platform/errors/validation-failed.js';
import type { Attribute, Row } from './archive.js';
import type { Document } from './documents.js';
import type { Plan, Shape } from './plan.js';
import { objectsIn, type Values } from './values.js';

/** A row, and whether readers see it. */
interface Sample {
  row: Row;
  isPublished: boolean;
}

const STRUCTURED = ['relation', 'media', 'component', 'blocks'];

/**
 * Strapi checks a rule only as an entry is saved, so older content and drafts may break it. This
 * takes such rules from the plan's fields, and says so: every value then carries over.
 */
export async function loosenRules(plan: Plan, values: Values): Promise<void> {
  const samples = samplesOf(plan);
  for (const shape of plan.shapes.values()) {
    for (const [key, field] of shape.fields) {
      if (field.via) continue;
      const valueOf = (row: Row): unknown => values.valueOf(shape, row, key, field);
      const all = samples.get(shape) ?? [];
      const drop = (member: 'required' | 'unique', why: string): void => {
        field[member] = false;
        plan.note(shape, key, `is not ${member}, since ${why}`);
      };
      if (
        field.required &&
        all.some(({ row, isPublished }) => isPublished && isEmpty(valueOf(row)))
      ) {
        drop('required', 'published content lacks it');
      }
      const documents = plan.documents.of(shape.model);
      if (field.unique && hasDuplicate(documents, field, valueOf))
        drop('unique', 'a value repeats');
      if (field.localized) noteFallbacks(plan, shape, key, valueOf);
      if (STRUCTURED.includes(field.field_type)) continue;

      const held = all.map(({ row }) => valueOf(row)).filter((value) => value !== null);
      const why = await whyRefused(field, held);
      if (!why) continue;
      Object.assign(field, { validation: undefined, default: undefined });
      const fitsType = !(await whyRefused(field, held));
      if (!fitsType)
        Object.assign(field, { field_type: 'text', format: undefined, from: undefined });
      plan.note(
        shape,
        key,
        `${fitsType ? 'has no rules or default' : 'is plain text'}, since ${why}`,
      );
    }
  }
}

const isEmpty = (value: unknown): boolean =>
  value === null || (Array.isArray(value) && value.length === 0);

/** Every row that is imported, and every object of a component inside one. */
function samplesOf(plan: Plan): Map<Shape, Sample[]> {
  const samples = new Map<Shape, Sample[]>();
  const add = (shape: Shape | undefined, row: Row, isPublished: boolean): void => {
    if (!shape) return;
    if (!samples.get(shape)?.push({ row, isPublished })) samples.set(shape, [{ row, isPublished }]);
    for (const key of shape.fields.keys()) {
      const { component, components } = shape.model.attributes[key] as Attribute;
      for (const item of component || components ? objectsIn(row[key]) : []) {
        add(plan.shapes.get(component ?? String(item.__component)), item, isPublished);
      }
    }
  };
  for (const shape of plan.types) {
    for (const { source, translations } of plan.documents.of(shape.model)) {
      for (const { row, isPublished, draft } of [source, ...translations.values()]) {
        add(shape, row, isPublished);
        if (draft) add(shape, draft, false);
      }
    }
  }
  return samples;
}

function hasDuplicate(
  documents: Document[],
  field: FieldDto,
  valueOf: (row: Row) => unknown,
): boolean {
  const held = documents.flatMap(({ source, translations }) =>
    [['', source] as const, ...(field.localized ? translations : [])].flatMap(
      ([locale, { row }]) => {
        const value = valueOf(row);
        return value === null || (value === '' && !field.required)
          ? []
          : JSON.stringify([locale, value]);
      },
    ),
  );
  return new Set(held).size < held.length;
}

function noteFallbacks(
  plan: Plan,
  shape: Shape,
  key: string,
  valueOf: (row: Row) => unknown,
): void {
  const isRelation = shape.fields.get(key)?.field_type === 'relation';
  const lacks = (row: Row): boolean => (isRelation ? isEmpty(valueOf(row)) : valueOf(row) === null);
  const { length } = plan.documents
    .of(shape.model)
    .flatMap(({ source, translations }) => (lacks(source.row) ? [] : [...translations.values()]))
    .filter(({ row }) => lacks(row));
  if (length === 0) return;
  plan.note(
    shape,
    key,
    `falls back on the default locale in the ${length} translations that leave it empty`,
  );
}

/** What is wrong with the field's definition, or with the first value that it refuses. */
async function whyRefused(field: FieldDto, values: unknown[]): Promise<string | undefined> {
  const { field_type, validation, required, format } = field;
  const alone = { name: 'value', field_type, validation, required, format, default: field.default };
  let read: ValueField;
  try {
    read = (await readComponent({ name: 'alone', fields: [alone] })).fields[0] as ValueField;
  } catch (error) {
    if (!(error instanceof ValidationFailed)) throw error;
    return error.errors[0]?.message.replace(/^fields\.0\./, 'its ');
  }
  for (const value of values) {
    const checked = await new ValueChecker(false).check(read, value);
    if (checked.kind === 'refused') return `it ${checked.reason}, and ${shortened(value)} is not`;
  }
  return undefined;
}

const shortened = (value: unknown): string => JSON.stringify(value).slice(0, 60);
