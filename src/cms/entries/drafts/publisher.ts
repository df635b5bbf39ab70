import { Injectable } from '@nestjs/common';
import { LocaleRefused } from '../../content-types/locales/locale-settings.js';
import { localesOf, storedType } from '../../content-types/locales/localized-types.js';
import { Problems } from '../../content-types/values/problems.js';
import type { CallerContext } from '../../platform/context/caller-context.js';
import { Database } from '../../platform/database/database.js';
import type { Changes } from '../../platform/events/write-events.js';
import type { EntryAction } from '../entry.events.js';
import { NOTHING_PENDING } from '../entry.model.js';
import type {
  Entry,
  EntryAddress,
  EntryInput,
  HeldEntry,
  Pending,
  Status,
  Writer,
} from '../entry.model.js';
import { JsonText } from '../json/json-text.js';
import { dataIn } from '../locales/fallback.js';
import { assertTranslationExists, withDraftEnded, withPlainNames } from '../locales/translating.js';
import { EntryRepository } from '../storage/entry.repository.js';
import { LinkRepository } from '../storage/link.repository.js';
import { EntryAnnouncer } from '../writing/entry-announcer.js';
import { EntryUpdater, actionFor, type Applied } from '../writing/entry-updater.js';
import { EntryValidator, recheck } from '../writing/entry-validator.js';
import { assertHasDrafts, toInput, type Draft } from './draft.model.js';
import { DraftRepository } from './draft.repository.js';

/** Publishes, schedules and unpublishes entries. Each method gives the entry's version. */
@Injectable()
export class Publisher {
  constructor(
    private readonly database: Database,
    private readonly entries: EntryRepository,
    private readonly links: LinkRepository,
    private readonly drafts: DraftRepository,
    private readonly validator: EntryValidator,
    private readonly updater: EntryUpdater,
    private readonly announcer: EntryAnnouncer,
  ) {}

  /** Publishes at `publishAt` or, if that is absent or has passed, at once. */
  publish(context: CallerContext, at: EntryAddress, publishAt?: string): Promise<number> {
    return this.holding(context, at, (held) =>
      publishAt && Date.parse(publishAt) > Date.now()
        ? this.schedule(context, held, publishAt)
        : this.publishHeld(context, held),
    );
  }

  /** Hides the entry. Its draft stays. */
  unpublish(context: CallerContext, at: EntryAddress): Promise<number> {
    return this.holding(context, at, (held) => {
      assertHasDrafts(held.type);
      if (at.locale !== undefined) assertHidesNoOtherLocale(held);
      return this.setStatus(context, held, 'draft');
    });
  }

  unschedule(context: CallerContext, at: EntryAddress): Promise<number> {
    return this.holding(context, at, (held) => this.endSchedule(context, held));
  }

  /** Shows the entry, with its draft if it has one. */
  async publishHeld(writer: Writer, held: HeldEntry): Promise<number> {
    const { type, entry } = held;
    assertHasDrafts(type);
    const draft = await this.drafts.of(entry);
    if (!draft) return this.setStatus(writer, held, 'published');

    this.drafts.delete(entry);
    const { after, change } = await this.applyDraft(writer, held, draft);
    await this.announcer.announce('entry.publish', writer, type, [change]);
    return after.version;
  }

  private holding(
    context: CallerContext,
    at: EntryAddress,
    work: (held: HeldEntry) => Promise<number>,
  ): Promise<number> {
    const ifThere = (held: HeldEntry): Promise<number> => {
      assertTranslationExists(held.entry);
      return work(held);
    };
    return this.updater.holding(context, at, ifThere, 'publish');
  }

  /** Replaces any schedule that the entry has. It is refused if publishing now would be. */
  private async schedule(writer: Writer, held: HeldEntry, publishAt: string): Promise<number> {
    const { type, entry } = held;
    assertHasDrafts(type);
    const draft = await this.drafts.of(entry);
    if (draft) await this.database.rollingBack(() => this.applyDraft(writer, held, draft));
    else if (entry.status === 'draft') {
      await this.database.rollingBack(() => this.applyStatus(writer, held, 'published'));
    }
    if (entry.pending.schedule?.publishAt === publishAt) return entry.version;
    return this.setPending('entry.schedule', writer, held, {
      hasDraft: entry.pending.hasDraft,
      schedule: { publishAt, userId: writer.userId },
    });
  }

  private async endSchedule(writer: Writer, held: HeldEntry): Promise<number> {
    const { hasDraft, schedule, publishError } = held.entry.pending;
    if (!schedule && !publishError) return held.entry.version;
    return this.setPending('entry.unschedule', writer, held, { hasDraft });
  }

  /** Changes what waits to be published, and nothing that viewers read. */
  async setPending(
    action: EntryAction,
    writer: Writer,
    { type, entry }: HeldEntry,
    pending: Pending,
  ): Promise<number> {
    const updated: Entry = { ...entry, version: entry.version + 1, pending };
    this.entries.updatePending(updated);
    const audited = differences(entry.pending, pending);
    const data = new JsonText(dataIn(type, entry));
    await this.announcer.announce(
      action,
      writer,
      type,
      [{ id: entry.id, data, oldData: data }],
      audited,
    );
    return updated.version;
  }

  private async setStatus(writer: Writer, held: HeldEntry, status: Status): Promise<number> {
    const { type, entry } = held;
    if (entry.status === status) return this.endSchedule(writer, held);
    const { after, change } = await this.applyStatus(writer, held, status);
    const audited = differences(entry.pending, NOTHING_PENDING);
    await this.announcer.announce(actionFor(status), writer, type, [change], audited);
    return after.version;
  }

  /** Changes the status and ends the schedule. No revision is kept unless a hook changes a field. */
  private async applyStatus(
    writer: Writer,
    { type, entry }: HeldEntry,
    status: Status,
  ): Promise<Applied> {
    const held = { type, entry: { ...entry, pending: { hasDraft: entry.pending.hasDraft } } };
    const present = await this.links.allOf(type, entry.id);
    const input: EntryInput = { values: new Map(), links: new Map(), status };
    const author = { userId: writer.userId, name: writer.name ?? '' };
    return this.updater.apply(writer, held, present, input, { author, onlySetsStatus: true });
  }

  /** The type's rules may have changed since the draft was saved, and its targets may be gone. */
  private async applyDraft(
    writer: Writer,
    { type, entry }: HeldEntry,
    draft: Draft,
  ): Promise<Applied> {
    const present = await this.links.allOf(type, entry.id);
    const { values, links: drafted } = toInput(type, draft);
    const links = await this.validator.surviving(type, present, drafted);
    await this.validator.dropLost(storedType(type), values);
    const input: EntryInput = { values, links, status: 'published' };
    const problems = new Problems();
    const checks = recheck(storedType(type), input, problems).then(() => problems.throwIfAny());
    await withPlainNames(type, checks);
    const held = {
      type,
      entry: { ...withDraftEnded(entry, 'published'), pending: NOTHING_PENDING },
    };
    // The draft's links were held to the rules of whoever saved them.
    const unruled = { ...writer, roles: ['editor'], rules: undefined };
    return this.updater.apply(unruled, held, present, input, { author: draft.author });
  }
}

/** The default locale is the entry itself, and its translations are hidden with it. */
function assertHidesNoOtherLocale({ type, entry }: HeldEntry): void {
  const translations = Object.values(entry.translations ?? {});
  if (entry.translating || translations.every(({ status }) => status === 'draft')) return;
  const reason = `names ${localesOf(type).default_locale}, which published translations fall back on: leave it out to unpublish the whole entry`;
  throw new LocaleRefused('not_allowed', reason);
}

function differences(before: Pending, after: Pending): Changes | undefined {
  const [from = null, to = null] = [before.schedule?.publishAt, after.schedule?.publishAt];
  if (from === to) return undefined;
  const error = after.publishError && { publish_error: { from: null, to: after.publishError } };
  return { publish_at: { from, to }, ...error };
}
