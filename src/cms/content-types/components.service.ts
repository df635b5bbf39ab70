import { Injectable, NotFoundException } from '@nestjs/common';
import { splitMembers } from '../entries/json/members.js';
import { STATUSES } from '../entries/entry.model.js';
import { EntryRewrites } from '../entries/type-changes/entry-rewrites.js';
import type { Json } from '../fields/field-handler.js';
import type { CallerContext } from '../platform/context/caller-context.js';
import { Database } from '../platform/database/database.js';
import { assertVersion, type ExpectedVersions } from '../platform/http/versions.js';
import { componentNamesOf, componentsIn } from './content-type.model.js';
import type { Field, SavedComponent } from './content-type.model.js';
import type { ComponentDto } from './content-types.dto.js';
import { ContentTypesService } from './content-types.service.js';
import type { Proposal } from './definition/definition-change.js';
import { named, type Schema } from './definition/schema-plan.js';
import { storedType } from './locales/localized-types.js';
import { SchemaWriter } from './schema-writer.js';
import { mapInstances } from './values/nested.js';

@Injectable()
export class ComponentsService {
  constructor(
    private readonly database: Database,
    private readonly writer: SchemaWriter,
    private readonly types: ContentTypesService,
    private readonly stored: EntryRewrites,
  ) {}

  async list(context: CallerContext): Promise<ComponentDto[]> {
    const schema = await this.shownTo(context);
    return schema.components.map((component) => toDto(component, schema));
  }

  async get(context: CallerContext, name: string): Promise<ComponentDto> {
    const schema = await this.shownTo(context);
    return toDto(find(schema, name), schema);
  }

  /** Creates the component, or changes it if the entries of every type that uses it can meet the change. */
  async define(context: CallerContext, proposal: Proposal): Promise<ComponentDto> {
    const schema = await this.writer.change(context, { components: [proposal] });
    return toDto(find(schema, proposal.name), schema);
  }

  async delete(context: CallerContext, name: string, expected: ExpectedVersions): Promise<void> {
    await this.writer.holding(context, (schema) => {
      assertVersion(expected, find(schema, name).version, 'component');
      return this.writer.changeHeld(context, schema, { removedComponents: [name] });
    });
  }

  /** Reads every entry that has a value in a field where the component can be. */
  async countEntries({ tenantId }: CallerContext, name: string): Promise<number> {
    const schema = await this.writer.read(tenantId);
    find(schema, name);
    return this.database.scan(async () => {
      let count = 0;
      for (const type of schema.types) {
        const fields = storedType(type).fields.filter((field) =>
          named(componentsIn([field]), name),
        );
        if (fields.length === 0) continue;
        const names = fields.map((field) => field.name);
        for await (const entries of this.stored.holders(type, names, STATUSES)) {
          count += entries.filter(({ data }) => holds(fields, data, name)).length;
        }
      }
      return count;
    });
  }

  /** A caller whom rules limit is told only of the components in the fields that they may see. */
  private async shownTo(context: CallerContext): Promise<Schema> {
    const schema = await this.writer.read(context.tenantId);
    if (!context.rules) return schema;
    const types = await this.types.list(context);
    const used = componentsIn(types.flatMap(({ fields }) => fields));
    return {
      ...schema,
      types,
      components: schema.components.filter(({ name }) => named(used, name)),
    };
  }
}

function holds(fields: Field[], data: string, name: string): boolean {
  const members = splitMembers(data);
  const found = new Set<string>();
  for (const field of fields) {
    const value = JSON.parse(members.get(field.name) ?? 'null') as Json;
    mapInstances(field, value, (instance, component) => {
      found.add(component.name);
      return instance;
    });
  }
  return found.has(name);
}

function find(schema: Schema, name: string): SavedComponent {
  const component = named(schema.components, name);
  if (!component) throw new NotFoundException('component not found');
  return component;
}

function toDto(component: SavedComponent, { types, components }: Schema): ComponentDto {
  const usersAmong = (owners: { name: string; fields: Field[] }[]): string[] =>
    owners
      .filter(({ fields }) => fields.flatMap(componentNamesOf).includes(component.name))
      .map(({ name }) => name);
  return {
    id: component.id,
    name: component.name,
    display_name: component.display_name,
    fields: component.fields,
    version: component.version,
    used_by: { types: usersAmong(types), components: usersAmong(components) },
    created_at: component.createdAt,
    updated_at: component.updatedAt,
  };
}
