import { Injectable } from '@nestjs/common';
import { assertMayUse } from '../../content-types/catalog/catalog.js';
import { isMedia, isRelation, type ContentType } from '../../content-types/content-type.model.js';
import type { Problems } from '../../content-types/values/problems.js';
import type { CallerContext } from '../../platform/context/caller-context.js';
import type { Links } from '../entry.model.js';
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
  async hold(context: CallerContext, type: ContentType, writes: NewLinks[]): Promise<void> {
    for (const field of type.fields.filter(isRelation)) {
      const ids = writes.flatMap(({ links }) => links.get(field) ?? []);
      if (ids.length === 0) continue;
      assertMayUse(context, field.relation_to);
      const existing = await this.entries.holdExisting(type.tenantId, field.relation_to, ids);
      for (const { links, problems } of writes) {
        const missing = links.get(field)?.find((id) => !existing.has(id));
        if (missing) {
          const reason = `names ${missing}, which is not an entry of ${field.relation_to}`;
          problems.add(field.name, 'not_found', reason);
        }
      }
    }
    if (type.fields.some(isMedia)) await this.media.hold(type, writes);
  }
}
