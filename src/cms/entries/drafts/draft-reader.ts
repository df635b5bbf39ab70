import { Injectable, NotFoundException } from '@nestjs/common';
import { Catalog } from '../../content-types/catalog/catalog.js';
import { isBelongsTo } from '../../content-types/content-type.model.js';
import type { CallerContext } from '../../platform/context/caller-context.js';
import { STATUSES, orNotFound } from '../entry.model.js';
import type { QueryParameters } from '../input/parameters.js';
import { readSelection } from '../input/selection.js';
import { EntryPresenter } from '../reading/entry-presenter.js';
import { ReadBudget } from '../reading/read-budget.js';
import { EntryRepository } from '../storage/entry.repository.js';
import { LinkRepository } from '../storage/link.repository.js';
import { toInput } from './draft-changes.js';
import { toDraftDto } from './draft-view.js';
import { DraftRepository } from './draft.repository.js';
import type { DraftDto } from './drafts.dto.js';

@Injectable()
export class DraftReader {
  constructor(
    private readonly catalog: Catalog,
    private readonly entries: EntryRepository,
    private readonly links: LinkRepository,
    private readonly drafts: DraftRepository,
    private readonly presenter: EntryPresenter,
    private readonly budget: ReadBudget,
  ) {}

  get(
    context: CallerContext,
    typeName: string,
    id: string,
    parameters: QueryParameters,
  ): Promise<DraftDto> {
    return this.catalog.read(context, async (typeOf) => {
      const type = await typeOf(typeName);
      return this.budget.run(context.tenantId, async (reserve) => {
        // The version is read first: if a save comes between, `If-Match` fails and nothing is lost.
        const entry = orNotFound(await this.entries.find(type, id, STATUSES));
        const draft = await this.drafts.find(id);
        if (!draft) throw new NotFoundException('the entry has no draft');
        const { populate } = readSelection(context, type, parameters);
        const present = (await this.links.of([id], type.fields.filter(isBelongsTo)))(id);
        const answer = toDraftDto(context, { type, entry }, present, draft, populate);
        reserve(answer.data.toString().length);
        await this.presenter.populate(
          context,
          [answer],
          populate,
          { typeOf, reserve },
          toInput(type, draft).links,
        );
        return answer;
      });
    });
  }
}
