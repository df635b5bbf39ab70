import { ConflictException, Injectable } from '@nestjs/common';
import { Catalog } from '../../content-types/catalog/catalog.js';
import { ContentTypeRepository } from '../../content-types/catalog/content-type.repository.js';
import { defaultsOf, isRelation, isValueField } from '../../content-types/content-type.model.js';
import type { ContentType } from '../../content-types/content-type.model.js';
import { hasValue } from '../../content-types/values/json.js';
import { Problems } from '../../content-types/values/problems.js';
import type { CallerContext } from '../../platform/context/caller-context.js';
import { Database } from '../../platform/database/database.js';
import { now } from '../../platform/database/tables.js';
import type { FieldError } from '../../platform/errors/validation-failed.js';
import { assertVersion } from '../../platform/http/versions.js';
import type { EntryDto } from '../entries.dto.js';
import { orNotFound, type Entry, type EntryInput, type Links } from '../entry.model.js';
import type { Data } from '../input/entry-input.js';
import { splitMembers, withMembers } from '../json/members.js';
import { toEntryDto } from '../reading/entry-view.js';
import { EntryRepository } from '../storage/entry.repository.js';
import { LinkRepository } from '../storage/link.repository.js';
import { ValueIndex } from '../storage/value-index.js';
import { EntryAnnouncer } from '../writing/entry-announcer.js';
import type { EntryAddress } from '../writing/entry-locks.js';
import { EntryUpdater, readChanges } from '../writing/entry-updater.js';
import { LinkTargets } from '../writing/link-targets.js';
import { recheck } from '../writing/recheck.js';
import { shownToWriter } from '../writing/write-answer.js';

/** Brings back entries that were deleted softly. Changes to their type have passed them by. */
@Injectable()
export class EntryUndeleter {
  constructor(
    private readonly database: Database,
    private readonly catalog: Catalog,
    private readonly types: ContentTypeRepository,
    private readonly entries: EntryRepository,
    private readonly values: ValueIndex,
    private readonly links: LinkRepository,
    private readonly targets: LinkTargets,
    private readonly updater: EntryUpdater,
    private readonly announcer: EntryAnnouncer,
  ) {}

  undelete(context: CallerContext, at: EntryAddress, data: Data = {}): Promise<EntryDto> {
    return this.database.transaction(async () => {
      const type = await this.catalog.hold(context, at.type);
      const { entry, state, wasDraft } = orNotFound(await this.entries.lockInAnyState(type, at.id));
      assertVersion(at.expected, entry.version, 'entry');
      if (state !== 'deleted') throw new ConflictException('the entry is not deleted');
      if (wasDraft && !type.with_draft_publish) {
        const reason = `${type.name} is no longer defined with_draft_publish`;
        throw new ConflictException(`the entry was a draft and would be published: ${reason}`);
      }

      const given = await readChanges(type, entry, data);
      await this.targets.holdAdded(context, type, linksToItself(type, entry), given);
      const input = await this.comingBack(type, entry, given);
      const restored: Entry = {
        ...entry,
        status: type.with_draft_publish ? (given.status ?? entry.status) : 'published',
        version: entry.version + 1,
        data: withMembers(entry.data, input.values),
        updatedAt: now(),
      };
      this.updater.assertFits(entry, restored.data);
      // The links to it went with the delete, but their unique values stayed taken.
      this.values.releaseTarget(await this.types.list(context.tenantId), at.id);
      this.links.removeToDeleted(at.id);
      await this.links.replace(at.id, input.links);
      await this.updater.reindex(type, restored, input);
      this.entries.update(restored);

      const answer = toEntryDto(type, restored, input.links);
      const change = { id: at.id, data: answer.data, oldData: null };
      await this.announcer.announce('entry.undelete', context, type, [change]);
      return shownToWriter(context, type, given, answer);
    });
  }

  /** Every field as it will be, or the 409. A file or an optional link's target may be gone. */
  private async comingBack(
    type: ContentType,
    entry: Entry,
    given: EntryInput,
  ): Promise<EntryInput> {
    const kept = (await this.links.of([entry.id], type.fields.filter(isRelation)))(entry.id);
    const links = new Map([
      ...(await this.targets.surviving(type, linksToItself(type, entry), kept)),
      ...given.links,
    ]);
    const stored = splitMembers(entry.data);
    const defaults = defaultsOf(type.fields.filter(({ required }) => required));
    const values = new Map(given.values);
    for (const { name } of type.fields.filter(isValueField)) {
      const json = stored.get(name);
      if (!values.has(name)) values.set(name, hasValue(json) ? json : (defaults.get(name) ?? json));
    }

    const errors: FieldError[] = [];
    const problems = new Problems('', errors);
    await recheck(type, { values, links }, problems);
    await this.targets.holdFiles(type, [{ values, problems }]);
    if (!errors[0]) return { values, links };
    const error = `the entry can't come back as it was: ${errors[0].message}. Send another value in data`;
    throw new ConflictException({ error, errors });
  }
}

/** The links that the entry could have to itself: that target is deleted, but is held and comes back. */
function linksToItself(type: ContentType, { id }: Entry): Links {
  const fields = type.fields.filter(isRelation).filter((field) => field.relation_to === type.name);
  return new Map(fields.map((field) => [field, [id]]));
}
