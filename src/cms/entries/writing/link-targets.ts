import { Injectable } from '@nestjs/common';
import { assertMayUse } from '../../content-types/catalog/catalog.js';
import {
  isBelongsTo,
  isMedia,
  isRelation,
  type ContentType,
} from '../../content-types/content-type.model.js';
import { Problems } from '../../content-types/values/problems.js';
import type { EntryInput, Links, Writer } from '../entry.model.js';
import type { MemberChanges } from '../json/members.js';
import { MediaFields } from '../media/media-fields.js';
import { EntryRepository } from '../storage/entry.repository.js';

export interface NewLinks {
  links: Links;
  /** A `media` field's value points to a file. */
  values: MemberChanges;
  problems: Problems;
}

@Injectable()
export class LinkTargets {
  constructor(
    private readonly entries: EntryRepository,
    private readonly media: MediaFields,
  ) {}

  /** Keeps the targets of new links from being deleted, and notes a problem for a missing one. */
  async hold(writer: Writer, type: ContentType, writes: NewLinks[]): Promise<void> {
    for (const field of type.fields.filter(isRelation)) {
      const ids = writes.flatMap(({ links }) => links.get(field) ?? []);
      if (ids.length === 0) continue;
      assertMayUse(writer, field.relation_to);
      const existing = await this.entries.holdExisting(type.tenantId, field.relation_to, ids);
      for (const { links, problems } of writes) {
        const missing = links.get(field)?.find((id) => !existing.has(id));
        if (missing) {
          const reason = `names ${missing}, which is not an entry of ${field.relation_to}`;
          problems.add(field.name, 'not_found', reason);
        }
      }
    }
    await this.holdFiles(type, writes);
  }

  async holdFiles(type: ContentType, writes: Omit<NewLinks, 'links'>[]): Promise<void> {
    if (type.fields.some(isMedia)) await this.media.hold(type, writes);
  }

  /** Holds what an input points to beyond the present links, or throws the 422. */
  async holdAdded(
    writer: Writer,
    type: ContentType,
    present: Links,
    { links, values }: EntryInput,
  ): Promise<void> {
    const added: Links = new Map(
      [...links].map(([field, ids]) => [field, without(ids, present.get(field))]),
    );
    const problems = new Problems();
    await this.hold(writer, type, [{ links: added, values, problems }]);
    problems.throwIfAny();
  }

  /** Of links that were noted earlier, those whose targets still exist. It holds them. */
  async surviving(type: ContentType, present: Links, noted: Links): Promise<Links> {
    const links: Links = new Map();
    for (const [field, ids] of noted) {
      // Holding a target that is linked already would deadlock with whoever is deleting it.
      const others = without(ids, present.get(field));
      const held = await this.entries.holdExisting(type.tenantId, field.relation_to, others);
      const left = without(ids, without(others, held));
      links.set(field, isBelongsTo(field) ? left.slice(0, 1) : left);
    }
    return links;
  }
}

function without(ids: string[], others: Iterable<string> = []): string[] {
  const unwanted = new Set(others);
  return ids.filter((id) => !unwanted.has(id));
}
