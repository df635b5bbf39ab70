import { ForbiddenException, Injectable, NotFoundException } from '@nestjs/common';
import {
  mayUseSchema,
  signInNeeded,
  type CallerContext,
} from '../../platform/context/caller-context.js';
import { Database } from '../../platform/database/database.js';
import { ReadCache } from '../../platform/database/read-cache.js';
import type { ContentType } from '../content-type.model.js';
import { ContentTypeRepository } from './content-type.repository.js';

/** The only way from a type's name to its entries, so it confines callers to what is theirs. */
@Injectable()
export class Catalog {
  private readonly cache: ReadCache<ContentType | undefined>;

  constructor(
    private readonly types: ContentTypeRepository,
    database: Database,
  ) {
    this.cache = new ReadCache(database);
  }

  async get(context: CallerContext, name: string): Promise<ContentType> {
    assertMayUse(context, name);
    return found(context, await this.types.find(context.tenantId, name));
  }

  /** For writers: the type can't change until the transaction ends. */
  async hold(context: CallerContext, name: string): Promise<ContentType> {
    assertMayUse(context, name);
    return found(context, await this.types.hold(context.tenantId, name));
  }

  /** Usually costs no query, and may be out of date: write only under `holdIfUnchanged`. */
  async getCached(context: CallerContext, name: string): Promise<ContentType> {
    assertMayUse(context, name);
    const { tenantId } = context;
    return found(
      context,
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
}

export function assertMayUse(context: Pick<CallerContext, 'schemas'>, name: string): void {
  if (!mayUseSchema(context, name)) {
    throw new ForbiddenException(`this API key may not use the content type ${name}`);
  }
}

function found(context: CallerContext, type: ContentType | undefined): ContentType {
  if (context.kind === 'anonymous' && !type?.public_read) throw signInNeeded();
  if (!type) throw new NotFoundException('content type not found');
  return type;
}
