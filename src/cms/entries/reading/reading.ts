import { HttpException, Injectable } from '@nestjs/common';
import { Catalog, type TypeOf } from '../../content-types/catalog/catalog.js';
import { findField, isBelongsTo, isRelation } from '../../content-types/content-type.model.js';
import type {
  ContentType,
  InverseField,
  RelationField,
} from '../../content-types/content-type.model.js';
import type { CallerContext } from '../../platform/context/caller-context.js';
import { isPreviewOf, rightsOf } from '../../platform/context/rights.js';
import { visibleEntries } from '../entry-access.js';
import { STATUSES } from '../entry.model.js';
import type { QueryParameters } from '../input/parameters.js';
import { listsDrafts, readFallback, typeToRead } from '../locales/read-locale.js';
import type { Condition, Criteria, LinkField, Scope } from '../search/query.model.js';
import type { Reserve } from '../storage/batches.js';
import { maySee } from './entry-view.js';
import { ReadBudget } from './read-budget.js';

/** What a response was made from, which tells the cache what outdates it. */
export interface Sources {
  readonly types: Set<string>;
  files: boolean;
}

const tracked = new WeakMap<CallerContext, Sources>();

/** The reads of this request add what they use to the result. */
export function trackSources(context: CallerContext): Sources {
  const sources = { types: new Set<string>(), files: false };
  tracked.set(context, sources);
  return sources;
}

/** One attempt at one read. Every level of the response asks it what the caller may see. */
export class Reading {
  private withDrafts = true;

  constructor(
    readonly context: CallerContext,
    readonly parameters: QueryParameters,
    private readonly definitionOf: TypeOf,
    readonly reserve: Reserve,
  ) {}

  /** The type whose entries a list gives. Call it first: it settles which translations the read shows. */
  listedType(name: string): Promise<ContentType> {
    this.withDrafts = listsDrafts(this.parameters);
    return this.typeOf(name);
  }

  /** The type in the locale of the read. Throws if the caller may not read it. */
  async typeOf(name: string): Promise<ContentType> {
    tracked.get(this.context)?.types.add(name);
    return typeToRead(
      this.context,
      await this.definitionOf(name),
      this.parameters,
      this.withDrafts,
    );
  }

  /** Undefined if the caller may not read the type. */
  typeIfReadable(name: string): Promise<ContentType | undefined> {
    return this.typeOf(name).catch((error: unknown) => {
      if (error instanceof HttpException && error.getStatus() < 500) return undefined;
      throw error;
    });
  }

  /** Says that the response holds the records of files. */
  usesFiles(): void {
    const sources = tracked.get(this.context);
    if (sources) sources.files = true;
  }

  /** The entries of a type that the caller may read. */
  scopeOf(type: ContentType): Criteria {
    const { context } = this;
    const { states, owner } = visibleEntries(context, type);
    const { preview } = context;
    if (!preview || !isPreviewOf(context, type)) return { type, states, owner, conditions: [] };

    const visible: Condition[] = [{ kind: 'equals', subject: 'id', values: [preview.entryId] }];
    // A token opens one entry of a type that is not public, and none of the others.
    if (type.public_read || context.kind !== 'anonymous') {
      visible.push({ kind: 'state', states });
    }
    return { type, states: STATUSES, owner, conditions: [{ kind: 'any', conditions: visible }] };
  }

  /** The same for the type that the request names, to which `fallback` applies. */
  rootScopeOf(type: ContentType): Criteria {
    const scope = this.scopeOf(type);
    scope.conditions.push(...readFallback(this.context, type, this.parameters));
    return scope;
  }

  /** The entries at the far end of a relation that the caller may read. Throws as `typeOf` does. */
  async targetsOf(field: RelationField | InverseField): Promise<Criteria> {
    return this.scopeOf(await this.typeOf(field.relation_to));
  }

  /** Undefined for the other side of a relation that the caller may not see, since it would show its links. */
  linkFieldOf(field: RelationField | InverseField, target: ContentType): LinkField | undefined {
    if (isRelation(field)) return field;
    const viaField = findField(target, field.via);
    const isShown = viaField && isRelation(viaField) && maySee(this.context, target, viaField);
    return isShown ? { ...field, viaField } : undefined;
  }

  /** Whether the caller may write entries of this type, and so may send back what is read. */
  mayEdit(type: ContentType): boolean {
    return rightsOf(this.context, type.name, 'own').isEditor;
  }

  /** The targets of a type's relation whose ids the caller may know. Undefined means all. */
  async shownIdsOf(type: ContentType, field: RelationField): Promise<Scope | undefined> {
    const { context } = this;
    const name = field.relation_to;
    // Editors send back what they read, and a null in place of an id would remove the link.
    if (isBelongsTo(field) && this.mayEdit(type)) return undefined;
    if (context.kind === 'anonymous' || context.preview?.typeName === name) {
      const target = await this.typeIfReadable(name);
      return target ? this.scopeOf(target) : { states: [], conditions: [] };
    }
    // An API key's `schemas` keep it from the entries of another type, but not from their ids.
    const caller = { ...context, schemas: [] };
    if (rightsOf(caller, name, 'others').isEditor) return undefined;
    return { conditions: [], ...visibleEntries(caller, { name }) };
  }
}

@Injectable()
export class Reads {
  constructor(
    private readonly catalog: Catalog,
    private readonly budget: ReadBudget,
  ) {}

  /** `read` runs again if a definition changes under it or it must wait for memory, so it must not write. */
  run<T>(
    context: CallerContext,
    parameters: QueryParameters,
    read: (reading: Reading) => Promise<T>,
  ): Promise<T> {
    return this.catalog.read(context, (typeOf) =>
      this.budget.run(context.tenantId, (reserve) =>
        read(new Reading(context, parameters, typeOf, reserve)),
      ),
    );
  }
}
