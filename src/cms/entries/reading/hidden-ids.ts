import { Injectable } from '@nestjs/common';
import {
  componentsIn,
  idMemberOf,
  isBelongsTo,
  isRelation,
} from '../../content-types/content-type.model.js';
import type { ContentType, Field, RelationField } from '../../content-types/content-type.model.js';
import { mapReferences, referencesOf } from '../../content-types/values/nested.js';
import type { Json } from '../../fields/field-handler.js';
import { forEachYielding } from '../../platform/yielder.js';
import { JsonText } from '../json/json-text.js';
import { joinMembers, splitMembers, type Members } from '../json/members.js';
import { RelatedEntries } from '../search/related-entries.js';
import { inGroupsOf } from '../storage/batches.js';
import type { Reading } from './reading.js';

const IDS_PER_QUERY = 100_000;

const holdsRelations = (field: Field): boolean =>
  componentsIn([field]).some(({ fields }) => fields.some(isRelation));

/**
 * Takes the ids of entries that the caller may not know out of stored values. An entry's own links
 * need none of this: the query that reads them leaves those out.
 */
@Injectable()
export class HiddenIds {
  constructor(private readonly related: RelatedEntries) {}

  /** Changes the responses in place. `withLinks` covers `belongs_to` ids too, as a revision has them. */
  async removeFrom(
    reading: Reading,
    type: ContentType,
    responses: { data: JsonText }[],
    { withLinks = false } = {},
  ): Promise<void> {
    if (reading.mayEdit(type)) return;
    const fields = type.fields.filter(
      (field) => holdsRelations(field) || (withLinks && isBelongsTo(field)),
    );
    if (fields.length === 0) return;

    const byType = new Map<string, { field: RelationField; ids: Set<string> }>();
    await forEachYielding(responses, ({ data }) => {
      for (const [holder, , value] of valuesIn(splitMembers(data.toString()), fields)) {
        for (const { field, id } of referencesOf(holder, value)) {
          if (!isRelation(field)) continue;
          const named = byType.get(field.relation_to) ?? { field, ids: new Set() };
          named.ids.add(id);
          byType.set(field.relation_to, named);
        }
      }
    });
    const hidden = new Set<string>();
    for (const { field, ids } of byType.values()) {
      const scope = await reading.shownIdsOf(type, field);
      if (!scope) continue;
      for (const some of inGroupsOf(IDS_PER_QUERY, [...ids])) {
        for (const { id } of await this.related.sizes(some, scope)) ids.delete(id);
      }
      for (const id of ids) hidden.add(id);
    }
    if (hidden.size === 0) return;

    await forEachYielding(responses, (response) => {
      const members = splitMembers(response.data.toString());
      for (const [holder, name, value] of valuesIn(members, fields)) {
        const kept = mapReferences(holder, value, ({ id }) => (hidden.has(id) ? undefined : id));
        members.set(name, JSON.stringify(kept));
      }
      response.data = new JsonText(joinMembers(members));
    });
  }
}

function* valuesIn(members: Members, fields: Field[]): Generator<[Field, string, Json]> {
  for (const field of fields) {
    const name = isBelongsTo(field) ? idMemberOf(field) : field.name;
    const json = members.get(name);
    if (json) yield [field, name, JSON.parse(json) as Json];
  }
}
