import type { FieldDto } from '../../content-types/content-types.dto.js';
import type { Attribute, Model } from './archive.js';
import { hasLocales, isContent, type Documents } from './documents.js';

/** A type or a component, and where its values come from. */
export interface Shape {
  model: Model;
  name: string;
  /** By the name of Strapi's attribute. */
  fields: Map<string, FieldDto>;
}

/** What Strapi adds to every type. The entry's own members take their place. */
const BUILT_IN = new Set([
  'createdAt',
  'updatedAt',
  'publishedAt',
  'firstPublishedAt',
  'createdBy',
  'updatedBy',
  'locale',
  'localizations',
  'strapi_stage',
  'strapi_assignee',
]);

const VALUE_TYPES: Record<string, FieldDto['field_type'] | undefined> = {
  string: 'text',
  text: 'text',
  enumeration: 'text',
  time: 'text',
  // Strapi's API gives it as text too, since a JSON number would lose digits.
  biginteger: 'text',
  richtext: 'rich_text',
  email: 'email',
  uid: 'uid',
  integer: 'integer',
  float: 'number',
  decimal: 'number',
  boolean: 'boolean',
  date: 'date',
  datetime: 'datetime',
  timestamp: 'text',
  json: 'json',
  blocks: 'json',
  media: 'media',
  component: 'component',
  dynamiczone: 'blocks',
};

/** What an export becomes, and what is said about the parts that change on the way. */
export class Plan {
  /** By Strapi's uid. */
  readonly shapes = new Map<string, Shape>();
  readonly notes: string[] = [];

  constructor(readonly documents: Documents) {
    const models = [...documents.exported.models.values()];
    const [typeNames, componentNames] = [new Set<string>(), new Set<string>()];
    for (const model of models) {
      const name = isContent(model)
        ? freeName(model.modelName, typeNames)
        : model.modelType === 'component' && freeName(model.uid, componentNames);
      if (name) this.shapes.set(model.uid, { model, name, fields: new Map() });
    }
    for (const shape of this.shapes.values()) this.addFields(shape);
    for (const shape of this.shapes.values()) this.connectFields(shape);

    const carried = ['plugin::upload.file', 'plugin::i18n.locale'];
    for (const [uid, rows] of documents.exported.rows) {
      if (this.shapes.has(uid) || carried.includes(uid)) continue;
      this.notes.push(
        `${uid}: its ${rows.length} rows are left out, since it is not a content type`,
      );
    }
  }

  get types(): Shape[] {
    return [...this.shapes.values()].filter(({ model }) => isContent(model));
  }

  get components(): Shape[] {
    return [...this.shapes.values()].filter(({ model }) => !isContent(model));
  }

  note({ name }: Shape, attribute: string, text: string): void {
    this.notes.push(`${name}.${attribute}: ${text}`);
  }

  /** As it would be sent to the Admin API. */
  definitionOf({ model, name, fields }: Shape): object {
    const common = { name, display_name: model.info?.displayName, fields: [...fields.values()] };
    if (!isContent(model)) return common;
    const with_draft_publish = model.options?.draftAndPublish === true;
    return { ...common, with_draft_publish, single: model.kind === 'singleType' };
  }

  private addFields(shape: Shape): void {
    const { model } = shape;
    const taken = new Set(['_status', '_type', '__proto__']);
    for (const [key, attribute] of Object.entries(model.attributes)) {
      if (isContent(model) && BUILT_IN.has(key)) continue;
      const kind =
        attribute.type === 'relation' ? this.relationOf(attribute) : this.valueOf(attribute);
      if (typeof kind === 'string') {
        this.note(shape, key, `is left out, since ${kind}`);
        continue;
      }
      const name = freeName(key, taken, kind.relation_type === 'belongs_to' ? '_id' : '');
      if (name !== key) this.note(shape, key, `is named ${name}`);
      const field: FieldDto = { ...kind, name, ...(attribute.private && { private: true }) };
      if (attribute.required && attribute.type !== 'relation') field.required = true;
      if (isContent(model)) Object.assign(field, topLevelFlags(model, attribute));
      shape.fields.set(key, field);
    }
  }

  /** The members that name other fields, which all have their names by now. */
  private connectFields(shape: Shape): void {
    for (const [key, field] of shape.fields) {
      const { type, target = '', mappedBy, targetField } = shape.model.attributes[key] as Attribute;
      const source = targetField === undefined ? undefined : shape.fields.get(targetField);
      if (isContent(shape.model) && source?.field_type === 'text') field.from = source.name;
      if (type === 'blocks')
        this.note(shape, key, "stays Strapi's JSON, which the console edits as JSON");
      if (!mappedBy) continue;
      field.via = this.shapes.get(target)?.fields.get(mappedBy)?.name;
      if (!field.via) {
        shape.fields.delete(key);
        this.note(shape, key, 'is left out, since its other side is');
      } else if (field.relation_type === 'has_many') {
        this.note(shape, key, `is read from ${field.relation_to}.${field.via}, newest first`);
      }
    }
  }

  /** The field's kind, or why there is none. */
  private relationOf({
    relation = '',
    target = '',
    mappedBy,
  }: Attribute): Omit<FieldDto, 'name'> | string {
    if (relation.startsWith('morph')) return 'a relation here points to one type';
    const relation_to = this.shapes.get(target)?.name;
    if (!relation_to) return `it points to ${target}`;
    const isMany = relation.endsWith('ToMany');
    const [own, inverse] = isMany
      ? (['many_to_many', 'has_many'] as const)
      : (['belongs_to', 'has_one'] as const);
    return { field_type: 'relation', relation_to, relation_type: mappedBy ? inverse : own };
  }

  private valueOf(attribute: Attribute): Omit<FieldDto, 'name'> | string {
    const { type, component, components, customField } = attribute;
    const field_type = VALUE_TYPES[type];
    if (!field_type) return `there is no field type for ${type}`;
    const field: Omit<FieldDto, 'name'> = { field_type };
    const nameOf = (uid: string): string[] => {
      const shape = this.shapes.get(uid);
      return shape ? [shape.name] : [];
    };
    if (component) [field.component] = nameOf(component);
    if (components) field.components = components.flatMap(nameOf);
    if (components?.length === 0) return 'it has no components';
    if (attribute.multiple || attribute.repeatable) field.multiple = true;
    // A plugin's editor may store HTML, which is then kept as it is.
    if (type === 'richtext' && !customField) field.format = 'markdown';
    if (attribute.default !== undefined && attribute.default !== null)
      field.default = attribute.default;
    const validation = rulesOf(attribute);
    return validation.length > 0 ? { ...field, validation } : field;
  }
}

function topLevelFlags(model: Model, attribute: Attribute): Partial<FieldDto> {
  const { type, mappedBy, unique, pluginOptions } = attribute;
  // Strapi keeps relations and uids for each locale, whatever their options say.
  const isPerLocale =
    type === 'relation' ? !mappedBy : type === 'uid' || pluginOptions?.i18n?.localized;
  const canBeUnique = !['relation', 'media', 'component', 'dynamiczone'].includes(type);
  return {
    ...(hasLocales(model) && isPerLocale && { localized: true }),
    ...(canBeUnique && (unique || type === 'uid') && { unique: true }),
  };
}

function rulesOf(attribute: Attribute): NonNullable<FieldDto['validation']> {
  const isNumber = ['integer', 'float', 'decimal'].includes(attribute.type);
  const [min, max] = isNumber
    ? [attribute.min, attribute.max]
    : [attribute.minLength, attribute.maxLength];
  const rules: NonNullable<FieldDto['validation']> = [];
  if (attribute.enum) rules.push({ rule: 'enum', params: { values: attribute.enum } });
  if (typeof min === 'number') rules.push({ rule: 'min', params: { min } });
  if (typeof max === 'number') rules.push({ rule: 'max', params: { max } });
  if (attribute.regex) rules.push({ rule: 'regex', params: { pattern: attribute.regex } });
  return rules;
}

/** The closest name that is allowed and not taken, with `suffix` or without. It takes both. */
function freeName(given: string, taken: Set<string>, suffix = ''): string {
  const base = given
    .replace(/\W/g, '_')
    .replace(/^(?=\d)/, '_')
    .slice(0, 56);
  let name = base;
  for (let count = 2; taken.has(name) || taken.has(name + suffix); count++)
    name = `${base}_${count}`;
  taken.add(name).add(name + suffix);
  return name;
}
