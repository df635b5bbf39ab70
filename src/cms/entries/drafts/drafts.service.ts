import { ForbiddenException, Injectable, NotFoundException } from '@nestjs/common';
import { isBelongsTo } from '../../content-types/content-type.model.js';
import { translationOf } from '../../content-types/locales/localized-types.js';
import type { CallerContext } from '../../platform/context/caller-context.js';
import { assertMayChangeScheduled, editedEntries, isMasked, writeMask } from '../entry-access.js';
import { orNotFound, type EntryAddress, type HeldEntry } from '../entry.model.js';
import type { Data } from '../input/entry-input.js';
import type { QueryParameters } from '../input/parameters.js';
import { readSelection } from '../input/selection.js';
import { linksIn } from '../locales/fallback.js';
import { withUnpublished } from '../locales/read-locale.js';
import { emptying, withDraftEnded } from '../locales/translating.js';
import { asTranslation, withTranslation } from '../locales/translation.model.js';
import { viewFor } from '../reading/entry-view.js';
import { Populator } from '../reading/populator.js';
import { Reads } from '../reading/reading.js';
import { EntryRepository } from '../storage/entry.repository.js';
import { LinkRepository } from '../storage/link.repository.js';
import { EntryUpdater } from '../writing/entry-updater.js';
import { readChanges } from '../writing/entry-validator.js';
import { DraftWriter } from './draft-writer.js';
import { toDraftDto, toInput, type Draft } from './draft.model.js';
import { DraftRepository } from './draft.repository.js';
import type { DraftDto } from './drafts.dto.js';
import { Publisher } from './publisher.js';

/** Keeps changes beside an entry, where they wait until it is published. */
@Injectable()
export class DraftsService {
  constructor(
    private readonly entries: EntryRepository,
    private readonly links: LinkRepository,
    private readonly drafts: DraftRepository,
    private readonly writer: DraftWriter,
    private readonly updater: EntryUpdater,
    private readonly publisher: Publisher,
    private readonly reads: Reads,
    private readonly populator: Populator,
  ) {}

  get(
    context: CallerContext,
    typeName: string,
    id: string,
    parameters: QueryParameters,
  ): Promise<DraftDto> {
    return this.reads.run(context, parameters, async (reading) => {
      const type = withUnpublished(await reading.typeOf(typeName));
      const locale = translationOf(type);
      // The version is read first: if a save comes between, `If-Match` fails and nothing is lost.
      const stored = orNotFound(await this.entries.find(type, id, editedEntries(context, type)));
      const entry = locale ? asTranslation(stored, locale) : stored;
      const draft = await this.drafts.find(id, locale);
      if (!draft) throw new NotFoundException('the entry has no draft');
      const selection = await readSelection(reading, type);
      const present = locale
        ? await this.links.allOf(type, id)
        : (await this.links.of([id], type.fields.filter(isBelongsTo)))(id);
      const dto = toDraftDto(context, { type, entry }, present, draft);
      viewFor(context, type)(dto);
      reading.reserve(dto.data.toString().length);
      const drafted = linksIn(type, entry, new Map([...present, ...toInput(type, draft).links]));
      await this.populator.populate(reading, [{ dto, targets: new Map(), drafted }], selection);
      return dto;
    });
  }

  /** Adds the fields that `data` names to the draft, which it starts if there is none. */
  save(context: CallerContext, at: EntryAddress, data: Data): Promise<DraftDto> {
    return this.updater.holding(context, at, (held) =>
      this.writer.save(context, held, (drafted) =>
        readChanges(context, held.type, drafted, data, true),
      ),
    );
  }

  /** Gives the entry's version. */
  discard(context: CallerContext, at: EntryAddress): Promise<number> {
    return this.updater.holding(context, at, async (held) => {
      const { status, pending, version } = held.entry;
      const draft = await this.drafts.of(held.entry);
      if (!draft) return version;
      assertMayChangeScheduled(context, held.type, held.entry);
      assertMayDiscard(context, held, draft);
      this.writer.keepRevision(context, held.entry, draft);
      this.drafts.delete(held.entry);
      // A schedule that was for the draft alone would publish the next one unasked.
      const schedule = status === 'draft' ? pending.schedule : undefined;
      return this.publisher.setPending(
        'entry.discard_draft',
        context,
        await this.withoutDraft(held),
        {
          hasDraft: false,
          schedule,
        },
      );
    });
  }

  /** A translation that had nothing but its draft goes with it. */
  private async withoutDraft(held: HeldEntry): Promise<HeldEntry> {
    const { type, entry } = held;
    if (!entry.translating) return held;
    const { values, links } = emptying(held, await this.links.allOf(type, entry.id));
    const isEmpty = entry.status === 'draft' && values.size + links.size === 0;
    return {
      type,
      entry: isEmpty ? withTranslation(entry, () => undefined) : withDraftEnded(entry, 'dropped'),
    };
  }
}

/** Dropping the change of a field is a write of that field. */
function assertMayDiscard(context: CallerContext, { type, entry }: HeldEntry, draft: Draft): void {
  const mask = writeMask(context, type, entry);
  const changed = [...draft.values.keys(), ...draft.links.keys()];
  if (!changed.some((name) => isMasked(type, mask, name))) return;
  throw new ForbiddenException(
    `the draft also changes a field of ${type.name} that your role may not write`,
  );
}
