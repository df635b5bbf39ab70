import { Injectable } from '@nestjs/common';
import { findField, isBelongsTo, isValueField } from '../../content-types/content-type.model.js';
import type { CallerContext } from '../../platform/context/caller-context.js';
import { assertMayRead } from '../../platform/context/rights.js';
import { ValidationFailed } from '../../platform/errors/validation-failed.js';
import type { PageQueryDto } from '../../platform/paging/page.dto.js';
import type { EntryDto, RelatedEntriesDto } from '../entries.dto.js';
import type { EntryAddress } from '../entry.model.js';
import type { QueryParameters } from '../input/parameters.js';
import { EntryReader, relationNotFound } from '../reading/entry-reader.js';
import { Reads } from '../reading/reading.js';
import { EntryUpdater } from '../writing/entry-updater.js';
import { readChanges } from '../writing/entry-validator.js';

/** One relation field of one entry. */
export interface RelationAddress {
  type: string;
  id: string;
  field: string;
}

@Injectable()
export class RelationsService {
  constructor(
    private readonly reads: Reads,
    private readonly reader: EntryReader,
    private readonly updater: EntryUpdater,
  ) {}

  list(
    context: CallerContext,
    at: RelationAddress,
    query: PageQueryDto,
    parameters: QueryParameters,
  ): Promise<RelatedEntriesDto> {
    return this.reads.run(context, parameters, async (reading) => {
      const type = await reading.typeOf(at.type);
      const entry = await this.reader.find(reading, type, at.id);
      return this.reader.linked(reading, type, entry, at.field, query);
    });
  }

  set(
    context: CallerContext,
    at: EntryAddress,
    fieldName: string,
    ids: string[],
  ): Promise<EntryDto> {
    return this.updater.holding(context, at, async (held) => {
      const { type, entry } = held;
      const field = findField(type, fieldName);
      if (field?.name !== fieldName || isValueField(field)) throw relationNotFound();
      assertMayRead(context, field.relation_to);
      if (isBelongsTo(field) && ids.length > 1) {
        const message = `ids must have at most one id, since ${field.name} is belongs_to`;
        throw ValidationFailed.of('ids', 'too_long', message);
      }
      const data = { [field.name]: isBelongsTo(field) ? (ids[0] ?? null) : ids };
      return this.updater.updateHeld(context, held, await readChanges(context, type, entry, data));
    });
  }
}
