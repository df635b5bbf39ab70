import { Injectable, NotFoundException } from '@nestjs/common';
import { Catalog } from '../../content-types/catalog/catalog.js';
import type { ContentType } from '../../content-types/content-type.model.js';
import type { CallerContext } from '../../platform/context/caller-context.js';
import { Database } from '../../platform/database/database.js';
import { assertVersion } from '../../platform/http/versions.js';
import type { EntryDto } from '../entries.dto.js';
import { orNotFound, type EntryAddress } from '../entry.model.js';
import type { Data } from '../input/entry-input.js';
import type { QueryParameters } from '../input/parameters.js';
import { typeToWrite } from '../locales/translating.js';
import { EntryReader } from '../reading/entry-reader.js';
import { EntryRepository } from '../storage/entry.repository.js';
import { EntryCreator } from '../writing/entry-creator.js';
import { EntryUpdater } from '../writing/entry-updater.js';

/** Finds the one entry of a `single` type, and leaves the rest to the services that take an id. */
@Injectable()
export class SingleService {
  constructor(
    private readonly database: Database,
    private readonly catalog: Catalog,
    private readonly entries: EntryRepository,
    private readonly reader: EntryReader,
    private readonly creator: EntryCreator,
    private readonly updater: EntryUpdater,
  ) {}

  async get(context: CallerContext, name: string, parameters: QueryParameters): Promise<EntryDto> {
    const [id] = await this.entries.firstTwoIds(asSingle(await this.catalog.get(context, name)));
    return this.reader.get(context, name, orNotFound(id), parameters);
  }

  put(context: CallerContext, at: Omit<EntryAddress, 'id'>, data: Data): Promise<EntryDto> {
    return this.database.transaction(async () => {
      const type = asSingle(await this.catalog.hold(context, at.type));
      const [id] = await this.entries.lockSingle(type);
      if (id) return this.updater.update(context, { ...at, id }, data);
      assertVersion(at.expected, undefined, 'entry');
      return this.creator.createHeld(context, typeToWrite(type, at.locale), data);
    });
  }
}

function asSingle(type: ContentType): ContentType {
  if (type.single) return type;
  throw new NotFoundException(`${type.name} is not a single type: address its entries by id`);
}
