import { Injectable } from '@nestjs/common';
import { Catalog } from '../../content-types/catalog/catalog.js';
import { STATUS, isRelation, type ContentType } from '../../content-types/content-type.model.js';
import { Problems } from '../../content-types/values/problems.js';
import { Config } from '../../platform/config/config.js';
import type { CallerContext } from '../../platform/context/caller-context.js';
import { Database } from '../../platform/database/database.js';
import { now } from '../../platform/database/tables.js';
import { ValidationFailed } from '../../platform/errors/validation-failed.js';
import type { EntryDto } from '../entries.dto.js';
import { orNotFound } from '../entry.model.js';
import type { Entry, EntryInput, Links, Status } from '../entry.model.js';
import { EntryInputReader, type Data } from '../input/entry-input.js';
import { splitMembers, withMembers } from '../json/members.js';
import { EntryPresenter } from '../reading/entry-presenter.js';
import { toEntryDto } from '../reading/entry-view.js';
import { EntryRepository } from '../storage/entry.repository.js';
import { LinkRepository } from '../storage/link.repository.js';
import { RevisionRepository } from '../storage/revision.repository.js';
import { ValueIndex, valueRows } from '../storage/value-index.js';
import { EntryAnnouncer } from './entry-announcer.js';
import { LinkTargets } from './link-targets.js';
import { ValueTaken } from './value-taken.js';

/** Updates could otherwise grow an entry without end, a field at a time. */
const MAX_ENTRY_BYTES = 8 * 2 ** 20;

/** Says what to change, given the entry as it is once no one else can change it. */
export type Edit = (type: ContentType, entry: Entry, links: Links) => Promise<EntryInput>;

@Injectable()
export class EntryUpdater {
  constructor(
    private readonly database: Database,
    private readonly catalog: Catalog,
    private readonly entries: EntryRepository,
    private readonly values: ValueIndex,
    private readonly links: LinkRepository,
    private readonly targets: LinkTargets,
    private readonly revisions: RevisionRepository,
    private readonly presenter: EntryPresenter,
    private readonly announcer: EntryAnnouncer,
    private readonly config: Config,
  ) {}

  /** Changes the fields that `data` names. */
  update(context: CallerContext, typeName: string, id: string, data: Data): Promise<EntryDto> {
    return this.edit(context, typeName, id, (type, entry) => readChanges(type, entry, data));
  }

  /** Every update goes through here: it keeps a revision, applies the change and emits it. */
  edit(context: CallerContext, typeName: string, id: string, edit: Edit): Promise<EntryDto> {
    return this.locked(context, typeName, id, async (type, entry) => {
      const present = (await this.links.of([id], type.fields.filter(isRelation)))(id);
      const input = await edit(type, entry, present);
      const data = withMembers(entry.data, input.values);
      this.assertFits(entry, data);
      const before = toEntryDto(type, entry, present);
      await this.revisions.keep(entry, before.data.toString(), present);
      await this.relink(context, type, entry, present, input);
      await this.reindex(type, entry, input);
      const updated: Entry = {
        ...entry,
        status: input.status ?? entry.status,
        version: entry.version + 1,
        data,
        updatedAt: now(),
      };
      this.entries.update(updated);
      const after = await this.presenter.presentOne(type, updated);
      const changes = [{ id, data: after.data, oldData: before.data }];
      await this.announcer.announce('entry.update', context, type, changes);
      if (updated.status !== entry.status) {
        await this.announcer.announce(actionOf(updated.status), context, type, changes);
      }
      return after;
    });
  }

  setStatus(context: CallerContext, typeName: string, id: string, status: Status): Promise<void> {
    return this.locked(context, typeName, id, async (type, entry) => {
      if (!type.with_draft_publish) {
        const message = `${STATUS} can't be changed: ${type.name} is not defined with_draft_publish`;
        throw ValidationFailed.of(STATUS, 'not_allowed', message);
      }
      if (entry.status === status) return;
      const updated: Entry = { ...entry, status, version: entry.version + 1, updatedAt: now() };
      this.entries.update(updated);
      const [before, after] = await this.presenter.present(type, [entry, updated]);
      const change = { id, data: after?.data ?? null, oldData: before?.data ?? null };
      await this.announcer.announce(actionOf(status), context, type, [change]);
    });
  }

  private locked<T>(
    context: CallerContext,
    typeName: string,
    id: string,
    work: (type: ContentType, entry: Entry) => Promise<T>,
  ): Promise<T> {
    return this.database.transaction(async () => {
      const type = await this.catalog.hold(context, typeName);
      return work(type, orNotFound(await this.entries.lockForUpdate(type, id)));
    });
  }

  /** An entry that is too large already can still be changed, as long as it doesn't grow. */
  private assertFits(entry: Entry, data: string): void {
    const most = Math.max(MAX_ENTRY_BYTES, this.config.get('MAX_BODY_BYTES'));
    const bytes = Buffer.byteLength(data);
    if (bytes <= most || bytes <= Buffer.byteLength(entry.data)) return;
    const message = `data would take the entry over ${most} bytes, the most that one holds`;
    throw ValidationFailed.of('data', 'too_long', message);
  }

  private async relink(
    context: CallerContext,
    type: ContentType,
    { id }: Entry,
    present: Links,
    { links, values }: EntryInput,
  ): Promise<void> {
    const added: Links = new Map();
    for (const [field, ids] of links) {
      const known = new Set(present.get(field));
      added.set(
        field,
        ids.filter((target) => !known.has(target)),
      );
    }
    const problems = new Problems();
    await this.targets.hold(context, type, [{ links: added, values, problems }]);
    problems.throwIfAny();
    await this.links.replace(id, links);
  }

  private async reindex(type: ContentType, { id }: Entry, input: EntryInput): Promise<void> {
    const named = type.fields.filter((field) =>
      isRelation(field) ? input.links.has(field) : input.values.has(field.name),
    );
    const taken = await this.values.replace(id, named, valueRows(type, named, id, input));
    if (taken) throw new ValueTaken(taken.field);
  }
}

const actionOf = (status: Status): 'entry.publish' | 'entry.unpublish' =>
  status === 'draft' ? 'entry.unpublish' : 'entry.publish';

/** Reads changes to an entry, or throws the 422. */
export async function readChanges(
  type: ContentType,
  entry: Entry,
  data: Data,
): Promise<EntryInput> {
  const problems = new Problems();
  const input = await new EntryInputReader(type, problems).readChanges(
    data,
    splitMembers(entry.data),
  );
  problems.throwIfAny();
  return input;
}
