import { Injectable, NotFoundException } from '@nestjs/common';
import { Catalog } from '../../content-types/catalog/catalog.js';
import { isBelongsTo } from '../../content-types/content-type.model.js';
import type { ContentType, RelationField } from '../../content-types/content-type.model.js';
import { MAX_LINKS } from '../../fields/types/relation.js';
import type { CallerContext } from '../../platform/context/caller-context.js';
import { assertMayRead } from '../../platform/context/rights.js';
import { ValidationFailed } from '../../platform/errors/validation-failed.js';
import type { PageQueryDto } from '../../platform/paging/page.dto.js';
import { pageWindow } from '../../platform/paging/paging.js';
import type { EntryDto, RelatedEntriesDto } from '../entries.dto.js';
import { visibleEntries } from '../entry-access.js';
import { orNotFound, type EntryAddress } from '../entry.model.js';
import { findRelation } from '../input/query.js';
import { EntryPresenter } from '../reading/entry-presenter.js';
import { maySee } from '../reading/entry-view.js';
import { ReadBudget } from '../reading/read-budget.js';
import { EntryRepository } from '../storage/entry.repository.js';
import { RelatedEntries, RelatedSize } from '../storage/related-entries.js';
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
    private readonly catalog: Catalog,
    private readonly entries: EntryRepository,
    private readonly related: RelatedEntries,
    private readonly presenter: EntryPresenter,
    private readonly updater: EntryUpdater,
    private readonly budget: ReadBudget,
  ) {}

  list(
    context: CallerContext,
    at: RelationAddress,
    query: PageQueryDto,
  ): Promise<RelatedEntriesDto> {
    return this.catalog.read(context, async (typeOf) => {
      const type = await typeOf(at.type);
      orNotFound(await this.entries.find(type, at.id, visibleEntries(context, type)));
      const field = relationOf(type, at.field, (found) => maySee(context, type, found));
      const targetType = await typeOf(field.relation_to);

      const scope = { entryIds: [at.id], field, visible: visibleEntries(context, targetType) };
      const window = pageWindow(query, { usual: MAX_LINKS, most: MAX_LINKS });
      return this.budget.run(context.tenantId, async (reserve) => {
        const links = await this.related.firstLinks(scope);
        const page = links.slice(window.offset, window.offset + window.limit);
        new RelatedSize('limit', reserve).add(targetType, page);
        const targets = await this.related.targets(page, scope.visible);
        const data = await this.presenter.present(context, targetType, targets);
        return { data, total: links.length };
      });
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
      const field = relationOf(type, fieldName);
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

function relationOf(
  type: ContentType,
  name: string,
  isShown: (field: RelationField) => boolean = () => true,
): RelationField {
  const field = findRelation(type, name);
  if (!field || !isShown(field)) throw new NotFoundException('relation field not found');
  return field;
}
