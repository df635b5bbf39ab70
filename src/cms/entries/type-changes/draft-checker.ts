import { Injectable } from '@nestjs/common';
import { holdsHtml, isValueField } from '../../content-types/content-type.model.js';
import type { ContentType, Field, ValueField } from '../../content-types/content-type.model.js';
import { hasValue } from '../../content-types/values/json.js';
import { ValueChecker } from '../../content-types/values/value-checker.js';
import { STATES } from '../entry.model.js';
import { splitMembers } from '../json/members.js';
import { BATCH_ITEMS } from '../storage/batches.js';
import { ChangeRefused } from './entry-checker.js';
import { EntryRewrites } from './entry-rewrites.js';
import { DRAFT_DATA, StoredObjects } from './stored-objects.js';

/** Drafts are otherwise checked when they are published, but a preview shows their HTML before that. */
@Injectable()
export class DraftChecker {
  constructor(
    private readonly rewrites: EntryRewrites,
    private readonly objects: StoredObjects,
  ) {}

  /** Throws the 409 for a draft, in the bin too, whose HTML in these fields is not sanitised. */
  async assertClean(type: ContentType, changed: Field[]): Promise<void> {
    const fields = changed.filter(isValueField).filter(holdsHtml);
    if (fields.length === 0) return;
    for await (const slice of this.rewrites.slices(type, fields, BATCH_ITEMS, STATES)) {
      for await (const rows of this.objects.read(
        DRAFT_DATA,
        slice.map(({ id }) => id),
      )) {
        for (const row of rows) await check(fields, String(row.object), String(row.entry_id));
      }
    }
  }
}

/** Sanitising a draft in place would keep no revision of it, which publishing or discarding does. */
async function check(fields: ValueField[], data: string, entryId: string): Promise<void> {
  const members = splitMembers(data);
  for (const field of fields) {
    const json = members.get(field.name);
    if (!hasValue(json)) continue;
    const checker = new ValueChecker(true);
    const checked = await checker.checkStored(field, json);
    if (checked.kind === 'accepted' && !checker.hasSanitized) continue;
    const fault = checked.kind === 'refused' ? checked : undefined;
    const reason = `${fault?.reason ?? 'holds HTML that is not sanitised'}, in a draft: publish or discard that first`;
    throw new ChangeRefused(field.name + (fault?.path ?? ''), reason, entryId);
  }
}
