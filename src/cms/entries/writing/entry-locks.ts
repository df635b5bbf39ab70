import { Injectable } from '@nestjs/common';
import { Catalog } from '../../content-types/catalog/catalog.js';
import type { ContentType } from '../../content-types/content-type.model.js';
import type { CallerContext } from '../../platform/context/caller-context.js';
import { Database } from '../../platform/database/database.js';
import { assertVersion, type ExpectedVersions } from '../../platform/http/versions.js';
import { orNotFound, type Entry } from '../entry.model.js';
import { EntryRepository } from '../storage/entry.repository.js';

/** The entry that a request writes, and the versions of it that the request may replace. */
export interface EntryAddress {
  type: string;
  id: string;
  expected: ExpectedVersions;
}

/** An entry and its type, which nobody else can change until the transaction ends. */
export interface HeldEntry {
  type: ContentType;
  entry: Entry;
}

@Injectable()
export class EntryLocks {
  constructor(
    private readonly database: Database,
    private readonly catalog: Catalog,
    private readonly entries: EntryRepository,
  ) {}

  /** Runs `work` in a transaction that holds the entry, or throws the 404 or the 412. */
  holding<T>(
    context: CallerContext,
    at: EntryAddress,
    work: (held: HeldEntry) => Promise<T>,
  ): Promise<T> {
    return this.database.transaction(async () =>
      work(await this.hold(await this.catalog.hold(context, at.type), at)),
    );
  }

  /** For a transaction that holds the type already. */
  async hold(type: ContentType, { id, expected }: EntryAddress): Promise<HeldEntry> {
    const entry = orNotFound(await this.entries.lockForUpdate(type, id));
    assertVersion(expected, entry.version, 'entry');
    return { type, entry };
  }
}
