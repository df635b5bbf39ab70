export class ActivityMinuteDto {
  /** When the minute began. */
  minute!: string;
  first_runs!: number;
  replays!: number;
  refusals!: number;
}

export class ActivityDto {
  /** Whose requests are counted: those of every instance that shares this database. */
  covers!: 'all_instances';
  /** Sixty, oldest first. The last is still running. */
  minutes!: ActivityMinuteDto[];
}
