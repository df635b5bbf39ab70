import { Injectable, NotFoundException, ServiceUnavailableException } from '@nestjs/common';
import { signInNeeded, type CallerContext } from '../../platform/context/caller-context.js';
import {
  assertMay,
  forbidden,
  hasMask,
  isPreviewOf,
  mayUseSchema,
  type Action,
} from '../../platform/context/rights.js';
import { Database } from '../../platform/database/database.js';
import { isDatabaseFault } from '../../platform/database/database.error.js';
import { ReadCache } from '../../platform/database/read-cache.js';
import { Overloaded } from '../../platform/errors/overloaded.js';
import { AccessRulesRepository } from '../../roles/rules.repository.js';
import type { ContentType } from '../content-type.model.js';
import { ContentTypeRepository } from './content-type.repository.js';

const MAX_READ_ATTEMPTS = 10;

/** Gives a type by its name, or throws if the caller may not read it. */
export type TypeOf = (name: string) => Promise<ContentType>;

/** The only way from a type's name to its entries, so it confines callers to what is theirs. */
@Injectable()
export class Catalog {
  private readonly cache: ReadCache<ContentType | undefined>;

  constructor(
    private readonly types: ContentTypeRepository,
    private readonly rules: AccessRulesRepository,
    database: Database,
  ) {
    this.cache = new ReadCache(database);
  }

  async get(context: CallerContext, name: string): Promise<ContentType> {
    assertMayUse(context, name);
    return this.found(context, name, await this.types.find(context.tenantId, name));
  }

  /**
   * For readers, who hold no lock: `work` runs under the definitions that were last found, and runs
   * again unless they are still current afterwards. A stamp is never used twice, so each row was then read
   * under the definition that was applied to it. An ordinary read pays one look-up, as it would for `get`.
   */
  async read<T>(
    context: CallerContext,
    work: (typeOf: TypeOf) => Promise<T>,
    action: Action = 'read',
  ): Promise<T> {
    const { tenantId } = context;
    for (let attempt = 0; attempt < MAX_READ_ATTEMPTS; attempt++) {
      const used = new Set<ContentType>();
      const typeOf: TypeOf = async (name) => {
        const isAnonymous = context.kind === 'anonymous';
        if (!isAnonymous) assertMay(context, name, action);
        const type =
          this.types.lastFound(tenantId, name) ?? (await this.types.find(tenantId, name));
        if (type) used.add(type);
        const isOpen = type && (type.public_read || isPreviewOf(context, type));
        if (isAnonymous && !isOpen) throw signInNeeded();
        return this.found(context, name, type);
      };
      let result: T;
      try {
        result = await work(typeOf);
      } catch (error) {
        // An outdated definition can also be the cause of an error.
        if (isDatabaseFault(error, 'unavailable') || (await this.areCurrent(used))) throw error;
        continue;
      }
      if (await this.areCurrent(used)) return result;
    }
    throw new Overloaded('changes of a type during one read');
  }

  /** For writers: the type can't change until the transaction ends. */
  async hold(context: CallerContext, name: string): Promise<ContentType> {
    assertMayUse(context, name);
    return this.found(context, name, await this.types.hold(context.tenantId, name));
  }

  /** Usually costs no query, and may be out of date: write only under `holdIfUnchanged`. */
  async getCached(context: CallerContext, name: string): Promise<ContentType> {
    assertMayUse(context, name);
    const { tenantId } = context;
    return this.found(
      context,
      name,
      await this.cache.get(`${tenantId}/${name}`, () => this.types.find(tenantId, name)),
    );
  }

  /** For a reader with no sign-in. A type that has just become public is not refused. */
  getPublic(context: CallerContext, name: string): Promise<ContentType> {
    return this.getCached(context, name).catch(() => this.get(context, name));
  }

  /** Drops a cached definition that is known to be out of date. */
  invalidate({ tenantId, name }: ContentType): void {
    this.cache.invalidate(`${tenantId}/${name}`);
  }

  private found(context: CallerContext, name: string, type: ContentType | undefined): ContentType {
    if (
      context.kind === 'anonymous' &&
      !(type?.public_read || (type && mayUseSchema(context, name)))
    ) {
      throw signInNeeded();
    }
    if (!type) throw new NotFoundException('content type not found');
    const { rules } = context;
    if (rules && hasMask(context, name) && this.rules.predate(rules, type)) {
      throw new ServiceUnavailableException(`the content type ${name} has just changed; try again`);
    }
    return type;
  }

  private async areCurrent(used: Set<ContentType>): Promise<boolean> {
    const types = [...used];
    const latest = await Promise.all(
      types.map(({ tenantId, name }) => this.types.find(tenantId, name)),
    );
    return types.every(({ stamp }, at) => stamp === latest[at]?.stamp);
  }
}

/** What an anonymous caller may use depends on the definition, so `found` checks that. */
function assertMayUse(context: CallerContext, name: string): void {
  if (context.kind === 'anonymous' || mayUseSchema(context, name)) return;
  throw forbidden(context, name, 'read');
}
