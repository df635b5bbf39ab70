import { ConflictException, Injectable } from '@nestjs/common';
import { ContentTypeRepository } from '../../content-types/catalog/content-type.repository.js';
import { defaultsOf, isBelongsTo, isValueField } from '../../content-types/content-type.model.js';
import type { ContentType } from '../../content-types/content-type.model.js';
import {
  isTranslatedName,
  sourceOf,
  storedType,
} from '../../content-types/locales/localized-types.js';
import { hasValue } from '../../content-types/values/json.js';
import { Problems } from '../../content-types/values/problems.js';
import { MAX_LINKS } from '../../fields/types/relation.js';
import type { CallerContext } from '../../platform/context/caller-context.js';
import { reasonOf } from '../../platform/errors/error.filter.js';
import type { FieldError } from '../../platform/errors/validation-failed.js';
import { Yielder } from '../../platform/yielder.js';
import type { EntryDto } from '../entries.dto.js';
import type { EntryInput, HeldEntry, Links } from '../entry.model.js';
import { findRelation } from '../input/query.js';
import { splitMembers } from '../json/members.js';
import { withoutSchedules } from '../locales/translation.model.js';
import { RevisionRepository } from '../revisions/revision.repository.js';
import { inBatches } from '../storage/batches.js';
import { EntryRepository } from '../storage/entry.repository.js';
import { LinkRepository } from '../storage/link.repository.js';
import { ValueIndex, valueRows } from '../storage/value-index.js';
import { EntryAnnouncer } from '../writing/entry-announcer.js';
import { EntryUpdater } from '../writing/entry-updater.js';
import { EntryValidator, recheck } from '../writing/entry-validator.js';
import { takeNew, withoutTargets } from './deletion-plan.js';
import type { Group, LinkedGroup, LockedTypes } from './deletion-plan.js';
import { DeletionRepository } from './deletion.repository.js';

const NO_INPUT: EntryInput = { values: new Map(), links: new Map() };

/** Brings entries back from the bin, where changes to their types have passed them by. */
@Injectable()
export class EntryUndeleter {
  constructor(
    private readonly types: ContentTypeRepository,
    private readonly entries: EntryRepository,
    private readonly deletions: DeletionRepository,
    private readonly values: ValueIndex,
    private readonly links: LinkRepository,
    private readonly revisions: RevisionRepository,
    private readonly validator: EntryValidator,
    private readonly updater: EntryUpdater,
    private readonly announcer: EntryAnnouncer,
  ) {}

  /** The first group is the requested entry alone. It gets the `given` values, and is returned. */
  async undelete(
    context: CallerContext,
    locked: LockedTypes,
    groups: Group[],
    given: EntryInput,
  ): Promise<EntryDto> {
    // All are made live before any is checked, so that entries which require each other pass.
    const allTypes = await this.types.list(context.tenantId);
    for (const [at, { type, ids }] of groups.entries()) {
      const [draftId] = await this.deletions.takeFromBin(type, ids);
      if (draftId && !type.with_draft_publish) {
        const reason = `${type.name} is no longer defined with_draft_publish`;
        const refusal = `the entry was a draft and would be published: ${reason}`;
        throw naming(new ConflictException(refusal), type, draftId, at === 0);
      }
      await this.validator.assertSingle(type);
      await this.values.releaseTargets(allTypes, type, ids);
    }

    let requested: EntryDto | undefined;
    const yielder = new Yielder();
    for (const { type, ids } of groups) {
      await this.deletions.suspendLinks('entry_id', ids);
      for await (const entries of this.entries.inBatches(ids)) {
        for (const entry of entries) {
          const input = requested ? NO_INPUT : given;
          const restored = await this.restore(
            context,
            { type, entry: withoutSchedules(entry) },
            input,
          ).catch((error: unknown) => {
            if (!(error instanceof ConflictException)) throw error;
            throw naming(error, type, entry.id, !requested);
          });
          requested ??= restored;
          await yielder.yieldIfDue();
        }
      }
    }
    await this.relink(context, locked, groups);
    return requested as EntryDto;
  }

  private async restore(
    context: CallerContext,
    held: HeldEntry,
    given: EntryInput,
  ): Promise<EntryDto> {
    const { type, entry } = held;
    const present = await this.links.allOf(type, entry.id);
    const input = await this.underPresentRules({ type: storedType(type), entry }, present, given);
    const replaced = [...splitMembers(entry.data)].filter(
      ([name, json]) => input.values.has(name) && input.values.get(name) !== json,
    );
    const next = { type, entry: this.revisions.keepTranslated(entry, new Map(replaced), context) };
    const { after, change } = await this.updater.apply(context, next, present, input, {
      author: context,
      isUndelete: true,
    });
    await this.announcer.announce('entry.undelete', context, type, [{ ...change, oldData: null }]);
    return after;
  }

  /** Every field as it will be, or the 409. A file or an optional link's target may be gone. */
  private async underPresentRules(
    { type, entry }: HeldEntry,
    present: Links,
    given: EntryInput,
  ): Promise<EntryInput> {
    const surviving = await this.validator.surviving(type, new Map(), present);
    const links = new Map([...surviving, ...given.links]);
    const stored = splitMembers(entry.data);
    const defaults = defaultsOf(type.fields.filter(({ required }) => required));
    const values = new Map(given.values);
    for (const { name } of type.fields.filter(isValueField)) {
      const json = stored.get(name);
      if (!values.has(name)) values.set(name, hasValue(json) ? json : (defaults.get(name) ?? json));
    }

    const errors: FieldError[] = [];
    const problems = new Problems('', errors);
    const isDraft = (given.status ?? entry.status) === 'draft' && type.with_draft_publish;
    // A translation may be unpublished whatever its entry is, so it may lack required values.
    const translated = type.fields.filter(({ name }) => isTranslatedName(name));
    await recheck(sourceOf(type), { values, links }, problems, isDraft);
    await recheck({ ...type, fields: translated }, { values, links }, problems, true);
    await this.validator.holdReferences(type, [{ values, problems }]);
    if (!errors[0]) return { values, links, status: given.status };
    const error = `the entry can't come back as it was: ${errors[0].message}`;
    throw new ConflictException({ error, errors });
  }

  /** Gives other entries back the links to these that they lost. */
  private async relink(
    context: CallerContext,
    locked: LockedTypes,
    groups: Group[],
  ): Promise<void> {
    const restored = new Set(groups.flatMap(({ ids }) => ids));
    const relinked: Group[] = [];
    const seen = new Set<string>();
    for (const targets of groups) {
      const all = await locked.resolve(() => this.deletions.suspendedSources(targets.ids));
      for (const sources of all) {
        for (const some of inBatches(sources.ids)) {
          const ids = await this.resumeLinks({ ...sources, ids: some }, targets);
          relinked.push(...takeNew([{ type: sources.type, ids }], seen));
        }
      }
    }
    for (const group of relinked) {
      await this.entries.touch(group.ids);
      await this.announcer.announceStored('entry.relink', context, group, (links) => [
        withoutTargets(links, restored),
        links,
      ]);
    }
  }

  /**
   * Gives the ids of the live entries that got a link back. A link is dropped if its field has
   * since been filled, or leads elsewhere. A removed field keeps its links, as on any entry.
   */
  private async resumeLinks(sources: LinkedGroup, targets: Group): Promise<string[]> {
    const { field: name } = sources;
    const type = storedType(sources.type);
    const suspended = await this.deletions.takeSuspended(sources.ids, name, targets.ids);
    const field = findRelation(type, name);
    const isDefined = type.fields.some((each) => each.name === name);
    if (isDefined && field?.relation_to !== targets.type.name) return [];

    const room = field && isBelongsTo(field) ? 1 : MAX_LINKS;
    const counts = new Map<string, number>();
    const fitting = suspended.filter(({ entry_id, siblings }) => {
      const count = (counts.get(entry_id) ?? siblings) + 1;
      counts.set(entry_id, count);
      return count <= room;
    });
    const uniqueValues = fitting.flatMap(({ entry_id, target_id, isLive }) => {
      if (!field?.unique || !isLive) return [];
      const links: Links = new Map([[field, [target_id]]]);
      return [...valueRows(type, [field], entry_id, { ...NO_INPUT, links })];
    });
    const taken = new Set((await this.values.addAll(uniqueValues)).map((row) => row.entry_id));
    const links = fitting.filter(({ entry_id }) => !taken.has(entry_id));
    await this.links.add(
      links.map(({ entry_id, target_id, position }) => ({
        entry_id,
        field: name,
        target_id,
        position,
      })),
    );
    return [...new Set(links.filter(({ isLive }) => isLive).map(({ entry_id }) => entry_id))];
  }
}

/** Says which entry can't come back. Only the requested one's fields can be sent in `data`. */
function naming(
  refusal: ConflictException,
  type: ContentType,
  id: string,
  isRequested: boolean,
): ConflictException {
  const reason = reasonOf(refusal);
  const entry = { entry_id: id, schema_name: type.name };
  if (!isRequested) {
    const error = `${type.name} ${id} was deleted with this entry, and ${reason}. Send alone: true to leave the others in the bin`;
    return new ConflictException({ error, ...entry });
  }
  const { errors } = refusal.getResponse() as { errors?: FieldError[] };
  const error = errors ? `${reason}. Send another value in data` : reason;
  return new ConflictException({ error, errors, ...entry });
}
