export class RevisionDto {
  id!: string;
  entry_id!: string;
  /** The entry's data just before an update. */
  data!: Record<string, unknown>;
  created_at!: string;
}
