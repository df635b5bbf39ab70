import type { CallerContext } from '../../platform/context/caller-context.js';

/** What entries need of the files that `media` fields name. The media feature provides it. */
export abstract class MediaLibrary {
  /** The media types of those ids that are the tenant's files. They can't be deleted until the transaction ends. */
  abstract hold(tenantId: string, ids: string[]): Promise<Map<string, string>>;

  /** The records of those files that the caller may see, as JSON text by id. */
  abstract describe(context: CallerContext, ids: string[]): Promise<Map<string, string>>;
}
