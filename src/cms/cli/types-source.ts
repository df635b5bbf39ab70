import type { FieldType } from '../../shared/field-types.js';
import type { FieldDto } from '../content-types/content-types.dto.js';

/** A content type or a component. */
export interface Described {
  readonly name: string;
  readonly fields: readonly FieldDto[];
  readonly with_draft_publish?: boolean;
}

export interface Schema {
  readonly types: readonly Described[];
  readonly components: readonly Described[];
  readonly locales?: readonly string[];
}

/** The client needs to know only what a value is, and which filters it takes. */
const CLIENT_TYPES: Record<Exclude<FieldType, 'relation'>, string> = {
  text: 'text',
  rich_text: 'text',
  email: 'text',
  url: 'text',
  uid: 'text',
  number: 'number',
  integer: 'number',
  boolean: 'boolean',
  date: 'date',
  datetime: 'datetime',
  json: 'json',
  media: 'media',
  component: 'component',
  blocks: 'blocks',
};

const STATUS =
  '_status: { type: "text"; values: "draft" | "published"; required: true; filled: true }';

/** The TypeScript of `Types`. It is sorted by name, so that it is stable under version control. */
export function typesSource({ types, components, locales }: Schema): string {
  const group = (name: string, definitions: readonly Described[]): string[] =>
    block(
      name,
      definitions.toSorted((a, b) => (a.name < b.name ? -1 : 1)).flatMap(definitionLines),
    );
  return [
    '// Written by "onceward types", for createClient<Types>() from @onceward/client.',
    'export type Types = {',
    ...indent([
      `locales: ${locales ? union(locales) : 'string'};`,
      ...group('types', types),
      ...group('components', components),
    ]),
    '};\n',
  ].join('\n');
}

function definitionLines({ name, fields, with_draft_publish }: Described): string[] {
  const members = [...fields.map(fieldLine), ...(with_draft_publish ? [STATUS] : [])];
  return block(
    name,
    members.map((member) => `${member};`),
  );
}

function fieldLine(field: FieldDto): string {
  const { field_type: type } = field;
  const of = field.components ?? [field.component ?? field.relation_to ?? []].flat();
  const values = field.validation?.find(({ rule }) => rule === 'enum')?.params?.values;
  const members = [
    `type: ${JSON.stringify(type === 'relation' ? field.relation_type : CLIENT_TYPES[type])}`,
    of.length > 0 && `of: ${union(of)}`,
    Array.isArray(values) && `values: ${union(values)}`,
    field.multiple && 'list: true',
    field.required && 'required: true',
    (field.default !== undefined || field.from) && 'filled: true',
    field.private && 'private: true',
  ];
  return `${key(field.name)}: { ${members.filter(Boolean).join('; ')} }`;
}

const union = (values: readonly unknown[]): string =>
  values.map((value) => JSON.stringify(value)).join(' | ');
const key = (name: string): string => (/^[a-z_]\w*$/i.test(name) ? name : JSON.stringify(name));
const indent = (lines: string[]): string[] => lines.map((line) => `  ${line}`);
const block = (name: string, lines: string[]): string[] => [
  `${key(name)}: {`,
  ...indent(lines),
  '};',
];
