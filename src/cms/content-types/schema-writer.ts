import { ConflictException, Injectable } from '@nestjs/common';
import { STATUSES } from '../entries/entry.model.js';
import { EntryRepository } from '../entries/storage/entry.repository.js';
import { ChangeRefused, type Refusal } from '../entries/type-changes/entry-checker.js';
import { EntryMigrator } from '../entries/type-changes/entry-migrator.js';
import type { Json } from '../fields/field-handler.js';
import type { CallerContext } from '../platform/context/caller-context.js';
import { Database } from '../platform/database/database.js';
import { WriteEvents } from '../platform/events/write-events.js';
import { Catalog } from './catalog/catalog.js';
import { ComponentRepository } from './catalog/component.repository.js';
import { ContentTypeRepository } from './catalog/content-type.repository.js';
import { isValueField } from './content-type.model.js';
import type { ContentType, Rename, SavedComponent } from './content-type.model.js';
import { assertConsistent } from './definition/schema-checks.js';
import { planSchema } from './definition/schema-plan.js';
import type { Planned, Schema, SchemaChange, SchemaPlan } from './definition/schema-plan.js';
import { LocalesRepository } from './locales/locales.repository.js';
import { Problems } from './values/problems.js';
import { ValueChecker } from './values/value-checker.js';

declare module '../platform/events/write-events.js' {
  interface Writes {
    'schema.create': { type: ContentType };
    'schema.update': { before: ContentType; type: ContentType; renames: readonly Rename[] };
    'schema.delete': { type: ContentType };
    'component.create': { component: SavedComponent };
    /** The types that use it have no event of their own. */
    'component.update': { component: SavedComponent };
    'component.delete': { component: SavedComponent };
  }
}

/** Changes any number of types and components at once, with their entries, or nothing. */
@Injectable()
export class SchemaWriter {
  constructor(
    private readonly database: Database,
    private readonly types: ContentTypeRepository,
    private readonly components: ComponentRepository,
    private readonly locales: LocalesRepository,
    private readonly catalog: Catalog,
    private readonly entries: EntryRepository,
    private readonly migrator: EntryMigrator,
    private readonly events: WriteEvents,
  ) {}

  async read(tenantId: string): Promise<Schema> {
    const types = await this.types.list(tenantId);
    const { settings: locales } = await this.locales.find(tenantId);
    return { types, components: await this.components.list(tenantId), locales };
  }

  /** Runs `work` in a transaction during which nobody else changes the tenant's definitions. */
  holding<T>({ tenantId }: CallerContext, work: (schema: Schema) => Promise<T>): Promise<T> {
    const locked = async (): Promise<T> => {
      await this.types.lockDefinitions(tenantId);
      return work(await this.read(tenantId));
    };
    return this.database.transaction(locked, { slow: true });
  }

  /** Gives all definitions as they are afterwards. */
  change(context: CallerContext, change: SchemaChange): Promise<Schema> {
    return this.holding(context, (schema) => this.changeHeld(context, schema, change));
  }

  async changeHeld(actor: CallerContext, before: Schema, change: SchemaChange): Promise<Schema> {
    const plan = planSchema(actor.tenantId, before, change);
    const removed = before.types.filter(({ name }) => change.removedTypes?.includes(name));
    const touched = [...removed, ...plan.types.map(({ after }) => after)];
    for (const name of touched.map((type) => type.name).sort()) {
      await this.types.lockOutWriters(actor.tenantId, name);
    }
    for (const type of removed) await this.assertEmpty(type);
    assertConsistent(before, plan);
    await sanitizeDefaults(plan);

    await this.migrate(actor, plan, change);
    for (const planned of plan.types) await this.saveType(actor, planned);
    for (const type of removed) {
      await this.types.delete(type);
      await this.events.emit({ action: 'schema.delete', actor, ids: [type.name], type });
    }
    for (const { before: former, after: component } of plan.components) {
      await this.components.save(component);
      const action = former ? 'component.update' : 'component.create';
      await this.events.emit({ action, actor, ...subjectOf(component) });
    }
    for (const component of before.components) {
      if (!change.removedComponents?.includes(component.name)) continue;
      await this.components.delete(component);
      await this.events.emit({ action: 'component.delete', actor, ...subjectOf(component) });
    }
    for (const type of touched) this.catalog.invalidate(type);
    return plan.after;
  }

  /** It goes on after a refusal, so that one response names every type whose entries are in the way. */
  private async migrate(
    author: CallerContext,
    plan: SchemaPlan,
    { discardTranslations }: SchemaChange,
  ): Promise<void> {
    const inComponents = new Map(
      plan.components.flatMap(({ after, renaming }) => (renaming ? [[after.name, renaming]] : [])),
    );
    const refusals: Refusal[] = [];
    for (const { before, after, renaming } of plan.types) {
      try {
        if (before)
          await this.migrator.migrate(before, after, {
            author,
            renaming,
            inComponents,
            discardTranslations,
          });
      } catch (error) {
        const isOnlyChange = plan.types.length === 1 && plan.components.length === 0;
        if (isOnlyChange || !(error instanceof ChangeRefused)) throw error;
        refusals.push(error.in(after));
      }
    }
    if (refusals[0]) throw new ConflictException({ ...refusals[0], refusals });
  }

  private async saveType(actor: CallerContext, planned: Planned<ContentType>): Promise<void> {
    const { before, after: type } = planned;
    await this.types.save(type);
    const write = { actor, ids: [type.name], type };
    if (!before) await this.events.emit({ action: 'schema.create', ...write });
    else if (before.version !== type.version) {
      const renames = planned.renaming?.renames ?? [];
      await this.events.emit({ action: 'schema.update', ...write, before, renames });
    }
  }

  private async assertEmpty(type: ContentType): Promise<void> {
    const refusal = `the content type ${type.name} still has entries`;
    if (await this.entries.exist(type, STATUSES)) throw new ConflictException(refusal);
    if (await this.entries.exist(type, ['deleted'])) {
      throw new ConflictException(`${refusal} in the bin: empty the bin first`);
    }
  }
}

/** A field that leaves `format` out keeps it, so only the plan knows which defaults are HTML. */
async function sanitizeDefaults({ types, components }: SchemaPlan): Promise<void> {
  const problems = new Problems();
  for (const { after, proposal } of [...components, ...types]) {
    if (!proposal) continue;
    for (const [at, field] of after.fields.entries()) {
      if (!isValueField(field) || field.format !== 'html' || field.default === undefined) continue;
      const checked = await new ValueChecker().check(field, field.default);
      const json = problems.take(`${proposal.prefix ?? ''}fields.${at}.default`, checked);
      if (json) field.default = JSON.parse(json) as Json;
    }
  }
  problems.throwIfAny();
}

function subjectOf(component: SavedComponent): {
  ids: string[];
  names: string[];
  component: SavedComponent;
} {
  return { ids: [component.name], names: [component.name], component };
}
