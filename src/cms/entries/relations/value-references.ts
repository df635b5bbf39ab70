import { Injectable } from '@nestjs/common';
import { isMedia, isNested, isRelation } from '../../content-types/content-type.model.js';
import type { Field } from '../../content-types/content-type.model.js';
import { hasValue } from '../../content-types/values/json.js';
import { mapReferences, referencesOf } from '../../content-types/values/nested.js';
import type { Reference } from '../../content-types/values/nested.js';
import type { Json } from '../../fields/field-handler.js';
import type { Visibility } from '../entry-access.js';
import type { MemberChanges } from '../json/members.js';
import { MediaLibrary } from '../media/media-library.js';
import { EntryRepository } from '../storage/entry.repository.js';

/** A reference that can't be stored. `reason` completes a sentence that starts with its path. */
export interface BadReference<Write> extends Reference {
  write: Write;
  code: 'not_found' | 'not_accepted';
  reason: string;
}

/** Which entries a writer may name. */
export interface LinkRights {
  /** Those that the entry names already need no right, and no check. */
  known: Reference[];
  linkable: (typeName: string) => Promise<Visibility | undefined>;
}

export const mayHoldReferences = (field: Field): boolean => isMedia(field) || isNested(field);

/** Every file, and every entry inside a component, that the values of these fields name. */
export function referencesIn(fields: Field[], values: MemberChanges): Reference[] {
  return fields.filter(mayHoldReferences).flatMap((field) => {
    const json = values.get(field.name);
    return hasValue(json) ? referencesOf(field, JSON.parse(json) as Json) : [];
  });
}

/** The ids inside an entry's values. Top-level relations are links, which have a table of their own. */
@Injectable()
export class ValueReferences {
  constructor(
    private readonly library: MediaLibrary,
    private readonly entries: EntryRepository,
  ) {}

  /** Keeps what the values name from being deleted until the transaction ends. It gives the bad ones. */
  async hold<Write extends { values: MemberChanges }>(
    tenantId: string,
    fields: Field[],
    writes: readonly Write[],
    rights?: LinkRights,
  ): Promise<BadReference<Write>[]> {
    const keyOf = ({ field, id }: Reference): string => `${targetOf(field)}/${id}`;
    const known = new Set(rights?.known.filter(({ field }) => isRelation(field)).map(keyOf));
    const all = writes
      .flatMap((write) => referencesIn(fields, write.values).map((each) => ({ ...each, write })))
      .filter((reference) => !known.has(keyOf(reference)));
    const idsIn = (typeName: string | undefined): string[] =>
      all.filter(({ field }) => targetOf(field) === typeName).map(({ id }) => id);
    const files = await this.library.hold(tenantId, idsIn(undefined));
    const entries = new Map<string, Set<string>>();
    for (const name of new Set(all.map(({ field }) => targetOf(field)))) {
      if (!name) continue;
      const visible = await rights?.linkable(name);
      entries.set(name, await this.entries.holdExisting(tenantId, name, idsIn(name), visible));
    }

    return all.flatMap((reference): BadReference<Write>[] => {
      const { field, id } = reference;
      const target = targetOf(field);
      const mediaType = files.get(id);
      if (target ? !entries.get(target)?.has(id) : !mediaType) {
        const reason = `names ${id}, which is not ${target ? `an entry of ${target}` : 'a file'}`;
        return [{ ...reference, code: 'not_found', reason }];
      }
      if (!mediaType || !isMedia(field) || accepts(field.accept, mediaType)) return [];
      const reason = `names a file of the type ${mediaType}: use ${field.accept?.join(', ')}`;
      return [{ ...reference, code: 'not_accepted', reason }];
    });
  }

  /** Takes what has been deleted out of values that were noted earlier, and holds the rest. */
  async dropLost(tenantId: string, fields: Field[], values: MemberChanges): Promise<void> {
    const bad = await this.hold(tenantId, fields, [{ values }]);
    const lost = new Set(bad.filter(({ code }) => code === 'not_found').map(({ path }) => path));
    if (lost.size === 0) return;
    for (const field of fields.filter(mayHoldReferences)) {
      const json = values.get(field.name);
      if (!hasValue(json)) continue;
      const left = mapReferences(field, JSON.parse(json) as Json, ({ id, path }) =>
        lost.has(path) ? undefined : id,
      );
      values.set(field.name, left === null ? undefined : JSON.stringify(left));
    }
  }
}

/** Undefined for a file. */
const targetOf = (field: Field): string | undefined =>
  isRelation(field) ? field.relation_to : undefined;

function accepts(ranges: string[] | undefined, contentType: string): boolean {
  const [mediaType = ''] = contentType.split(';');
  const anyOfKind = mediaType.replace(/\/.*/, '/*');
  return ranges?.some((range) => range === mediaType || range === anyOfKind) ?? true;
}
