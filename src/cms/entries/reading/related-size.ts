import { isBelongsTo, type Definition } from '../../content-types/content-type.model.js';
import { ValidationFailed } from '../../platform/errors/validation-failed.js';
import { MAX_PAGE_MIB, type Reserve } from '../storage/page-size.js';
import type { SizedLink } from '../storage/related-entries.js';

/** About what an entry takes besides its data, and what each of its `belongs_to` fields adds. */
const BYTES_PER_ENTRY = 256;
const BYTES_PER_ID = 48;

/** Bounds what one answer pulls in: a page can point to 200,000 entries of a megabyte each. */
export class RelatedSize {
  private bytes = 0;

  /** @param parameter The query parameter that a refusal names. */
  constructor(
    private readonly parameter: string,
    private readonly reserve: Reserve,
  ) {}

  add(targetType: Definition, links: SizedLink[]): void {
    const overhead = BYTES_PER_ENTRY + BYTES_PER_ID * targetType.fields.filter(isBelongsTo).length;
    const added = links.reduce((sum, link) => sum + link.bytes + overhead, 0);
    this.bytes += added;
    if (this.bytes > MAX_PAGE_MIB * 2 ** 20) {
      const message = `${this.parameter} asks for over ${MAX_PAGE_MIB} MiB of related entries: use smaller pages`;
      throw ValidationFailed.of(this.parameter, 'too_long', message);
    }
    this.reserve(added);
  }
}
