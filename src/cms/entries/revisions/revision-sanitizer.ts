import { holdsHtml } from '../../content-types/content-type.model.js';
import type { ContentType, Field } from '../../content-types/content-type.model.js';
import { leavesOf, mapLeaves } from '../../content-types/values/nested.js';
import type { Json } from '../../fields/field-handler.js';
import { handlerOf } from '../../fields/handlers.js';
import { Yielder } from '../../platform/yielder.js';
import { JsonText } from '../json/json-text.js';
import { joinMembers, splitMembers } from '../json/members.js';

/**
 * Sanitises one page of revisions, which can be older than a field's `format`. Only editors get the
 * markup as it was, since a revision is their one way to recover it.
 */
export class RevisionSanitizer {
  private readonly fields: Field[];
  /** Most values are the same in many revisions. */
  private readonly cleaned = new Map<Json, Json>();
  private readonly yielder = new Yielder();

  constructor(type: ContentType) {
    this.fields = type.fields.filter(holdsHtml);
  }

  async sanitize(data: JsonText): Promise<JsonText> {
    if (this.fields.length === 0) return data;
    const members = splitMembers(data.toString());
    for (const field of this.fields) {
      const json = members.get(field.name);
      if (!json) continue;
      members.set(field.name, JSON.stringify(await this.clean(field, JSON.parse(json) as Json)));
    }
    return new JsonText(joinMembers(members));
  }

  /** A value that is no text, or that can't be sanitised, is left out. */
  private async clean(field: Field, value: Json): Promise<Json> {
    for (const leaf of leavesOf(field, value)) {
      const { sanitize } = handlerOf(leaf.field);
      if (!sanitize || typeof leaf.value !== 'string' || this.cleaned.has(leaf.value)) continue;
      const checked = await sanitize(leaf.value);
      if (checked.kind === 'accepted') this.cleaned.set(leaf.value, checked.value);
      await this.yielder.yieldIfDue();
    }
    return mapLeaves(field, value, (leaf) =>
      handlerOf(leaf.field).sanitize ? this.cleaned.get(leaf.value) : leaf.value,
    );
  }
}
