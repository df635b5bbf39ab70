import { EntryDto } from '../entries.dto.js';

/** The entry as it will read once it is published. A changed `many_to_many` is in `data`, as ids. */
export class DraftDto extends EntryDto {
  /** The fields in which it differs from the entry. */
  changed_fields!: string[];
  /** The user or API key that saved it last. */
  author_id!: string;
  /** That user's email or that key's name. */
  author!: string;
}

export class PublishDto {
  /**
   * When to publish. Without it, or with a time that has passed: now.
   * @example "2030-01-31T09:30:00Z"
   */
  publish_at?: string | null;
}
