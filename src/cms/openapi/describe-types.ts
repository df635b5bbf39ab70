import type { OpenAPIObject, ReferenceObject, SchemaObject } from '@nestjs/swagger';
import {
  BLOCK_TYPE,
  componentsOf,
  idMemberOf,
  isBelongsTo,
} from '../content-types/content-type.model.js';
import {
  isInverse,
  isList,
  isMedia,
  isNested,
  isValueField,
  STATUS,
} from '../content-types/content-type.model.js';
import type { ContentType, Field, ValueField } from '../content-types/content-type.model.js';
import { FIELD_HANDLERS } from '../fields/handlers.js';
import { isContentApi, routesOf } from './operations.js';

type Schema = SchemaObject | ReferenceObject;

/** A type, and whether the caller sees its private fields. */
export interface UsableType {
  readonly type: ContentType;
  readonly isEditor: boolean;
}

const GENERIC = '/api/v1/content/{type}';
const TYPED_PATHS = ['', '/bulk', '/cursor', '/{id}'];
const ID: SchemaObject = { type: 'string', format: 'uuid' };
const ANY_OBJECT: SchemaObject = { type: 'object', additionalProperties: true };

const ref = (name: string): ReferenceObject => ({ $ref: `#/components/schemas/${name}` });

/** The Content API alone, with routes and schemas of their own for these types. */
export function describeContentApi(
  whole: OpenAPIObject,
  types: readonly UsableType[],
): OpenAPIObject {
  const paths = Object.fromEntries(
    Object.entries(whole.paths).filter(([path]) => isContentApi(path)),
  );
  const schemas = { ...whole.components?.schemas };
  for (const usable of types) {
    const { name, single } = usable.type;
    const own = <T>(generic: T): T =>
      JSON.parse(
        JSON.stringify(generic).replace(
          /(?<=\/schemas\/)(Entry|WriteEntry|BulkCreate|CursorPage)Dto\b/g,
          `${name}.$1`,
        ),
      ) as T;
    const withMember = (dto: string, member: string, schema: Schema): SchemaObject => {
      const generic = schemas[dto] as SchemaObject;
      return { ...generic, properties: { ...generic.properties, [member]: schema } };
    };
    const data = new DataSchemas(usable, schemas);
    Object.assign(schemas, {
      [`${name}.Entry`]: withMember('EntryDto', 'data', data.of('read')),
      [`${name}.Input`]: data.of('written'),
      [`${name}.WriteEntry`]: withMember('WriteEntryDto', 'data', ref(`${name}.Input`)),
      [`${name}.BulkCreate`]: withMember('BulkCreateDto', 'items', {
        type: 'array',
        items: ref(`${name}.Input`),
      }),
      [`${name}.CursorPage`]: own(schemas.CursorPageDto),
    });
    for (const rest of single ? ['/single'] : TYPED_PATHS) {
      const item = own(paths[GENERIC + rest] ?? {});
      paths[`/api/v1/content/${name}${rest}`] = item;
      for (const { operation } of routesOf({ ...whole, paths: { [rest]: item } })) {
        operation.operationId = `${operation.operationId ?? ''}_${name}`;
        operation.parameters = operation.parameters?.filter(
          (one) => !('name' in one) || one.name !== 'type',
        );
      }
    }
  }
  return { ...whole, paths, components: { ...whole.components, schemas } };
}

/** No member is marked required, since `fields`, drafts and updates may each leave one out. */
class DataSchemas {
  constructor(
    private readonly usable: UsableType,
    /** Gets the schemas of the type's components. */
    private readonly schemas: Record<string, Schema>,
  ) {}

  of(side: 'read' | 'written'): SchemaObject {
    const { fields, with_draft_publish } = this.usable.type;
    const shown = this.visible(fields);
    const properties = this.properties(
      side === 'read' ? shown : shown.filter((field) => !isInverse(field)),
      side,
    );
    for (const field of shown.filter(isBelongsTo))
      properties[idMemberOf(field)] = { ...ID, nullable: true };
    if (with_draft_publish) properties[STATUS] = { type: 'string', enum: ['draft', 'published'] };
    return { type: 'object', properties };
  }

  private visible(fields: readonly Field[]): Field[] {
    return fields.filter((field) => !field.private || this.usable.isEditor);
  }

  private properties(fields: readonly Field[], side: 'read' | 'written'): Record<string, Schema> {
    return Object.fromEntries(
      fields.map((field) => {
        const item = this.item(field, side);
        const value: SchemaObject =
          isList(field) || (isInverse(field) && field.relation_type === 'has_many')
            ? { type: 'array', items: item }
            : item;
        const described = { ...value, title: field.label, description: field.help };
        return [field.name, field.required ? described : orNull(described)];
      }),
    );
  }

  private item(field: Field, side: 'read' | 'written'): SchemaObject {
    if (isNested(field)) return this.components(field, side);
    if (isValueField(field) && !isMedia(field)) {
      const values = field.validation.find((rule) => rule.rule === 'enum')?.params.values;
      return { ...FIELD_HANDLERS[field.field_type].schema, ...(values && { enum: values }) };
    }
    if (side === 'written') return ID;
    // A populated file or entry is null where the caller may not read it.
    return { anyOf: [ID, isValueField(field) ? ref('MediaDto') : ANY_OBJECT, NULL] };
  }

  private components(field: ValueField, side: 'read' | 'written'): SchemaObject {
    const anyOf = [...componentsOf(field).values()].map(({ name, fields }): Schema => {
      const own = `${this.usable.type.name}.${name}.${side === 'read' ? 'Data' : 'Input'}`;
      this.schemas[own] ??= {
        type: 'object',
        properties: this.properties(this.visible(fields), side),
      };
      if (field.field_type !== 'blocks') return ref(own);
      const properties = { [BLOCK_TYPE]: { type: 'string', enum: [name] } };
      return { allOf: [ref(own), { type: 'object', properties, required: [BLOCK_TYPE] }] };
    });
    return { anyOf };
  }
}

/** OpenAPI 3.0 has no type for null, and takes `nullable` only beside a type. */
const NULL: SchemaObject = { type: 'string', nullable: true, enum: [null] };

function orNull(schema: SchemaObject): SchemaObject {
  if (schema.anyOf) return { ...schema, anyOf: [...new Set([...schema.anyOf, NULL])] };
  if (!schema.type) return schema;
  return {
    ...schema,
    nullable: true,
    ...(schema.enum && { enum: [...(schema.enum as unknown[]), null] }),
  };
}
