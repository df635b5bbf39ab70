export class DependentDto {
  schema_name!: string;
  /** How many of its entries the delete would delete too. */
  deleted!: number;
  /** How many would lose a link. */
  unlinked!: number;
  /** How many forbid the delete, by `on_delete: restrict`. */
  restricted!: number;
  /** How many have a draft that links to an entry which would be deleted. */
  drafts!: number;
}

export class DependentsDto {
  data!: DependentDto[];
}

export class UndeleteDto {
  /** Values by field name, in place of those that no longer fit. */
  data?: Record<string, unknown>;
  /** Leaves the entries that were deleted with this one in the bin. */
  alone?: boolean;
}
