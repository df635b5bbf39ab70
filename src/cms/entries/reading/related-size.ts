import { ValidationFailed } from '../../platform/errors/validation-failed.js';
import { MAX_PAGE_MIB } from '../storage/page-size.js';
import type { SizedLink } from '../storage/related-entries.js';

/** About what an entry takes besides its data. */
const BYTES_PER_LINK = 256;

/** Bounds what one answer pulls in: a page can point to 200,000 entries of a megabyte each. */
export class RelatedSize {
  private bytes = 0;

  /** @param parameter The query parameter that a refusal names. */
  constructor(private readonly parameter: string) {}

  add(links: SizedLink[]): void {
    for (const link of links) this.bytes += link.bytes + BYTES_PER_LINK;
    if (this.bytes <= MAX_PAGE_MIB * 2 ** 20) return;
    const message = `${this.parameter} asks for over ${MAX_PAGE_MIB} MiB of related entries: use smaller pages`;
    throw ValidationFailed.of(this.parameter, 'too_long', message);
  }
}
