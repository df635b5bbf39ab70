import { Injectable } from '@nestjs/common';
import { isMedia, type ContentType, type Field } from '../../content-types/content-type.model.js';
import type { Problems } from '../../content-types/values/problems.js';
import type { CallerContext } from '../../platform/context/caller-context.js';
import type { MemberChanges } from '../json/members.js';

/** What entries need of the files that `media` fields name. The media feature provides it. */
export abstract class MediaLibrary {
  /** Those of the ids that are the tenant's files. They can't be deleted until the transaction ends. */
  abstract hold(tenantId: string, ids: string[]): Promise<Set<string>>;

  /** The records of those files that the caller may see, as JSON text by id. */
  abstract describe(context: CallerContext, ids: string[]): Promise<Map<string, string>>;
}

/** Checks the ids that are written to `media` fields. */
@Injectable()
export class MediaFields {
  constructor(private readonly library: MediaLibrary) {}

  /** Keeps the files that the values name from being deleted, and notes a problem for a missing one. */
  async hold(
    type: ContentType,
    writes: readonly { values: MemberChanges; problems: Problems }[],
  ): Promise<void> {
    for (const { write, field, reason } of await this.holdIn(type.tenantId, type.fields, writes)) {
      write.problems.add(field, 'not_found', reason);
    }
  }

  /** The same for some fields. It gives the values that name no file. */
  async holdIn<Write extends { values: MemberChanges }>(
    tenantId: string,
    fields: Field[],
    writes: readonly Write[],
  ): Promise<{ write: Write; field: string; reason: string }[]> {
    const mediaFields = fields.filter(isMedia);
    const named = writes.flatMap((write) =>
      filesIn(write.values, mediaFields).map((file) => ({ ...file, write })),
    );
    const existing = await this.library.hold(
      tenantId,
      named.map(({ id }) => id),
    );
    return named
      .filter(({ id }) => !existing.has(id))
      .map(({ write, field, id }) => ({
        write,
        field,
        reason: `names ${id}, which is not a file`,
      }));
  }
}

function filesIn(values: MemberChanges, fields: Field[]): { field: string; id: string }[] {
  return fields.flatMap(({ name }) => {
    const json = values.get(name);
    return json?.startsWith('"') ? [{ field: name, id: JSON.parse(json) as string }] : [];
  });
}
