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

export class RiskDto {
  /** The setting's name. */
  key!: string;
  warning!: string;
}

export class CoverageDto {
  /** The methods that honour a key. */
  methods!: string[];
  /** How long a key is remembered, such as `24h`. */
  data_ttl!: string;
  /** Whether a write that sends no key is given one. */
  auto_generate!: boolean;
  /** The settings that let a retry make a duplicate. */
  risks!: RiskDto[];
  /** True if the tenant has receipts whose keys the store lacks. They replay, but are not listed. */
  unlisted_keys!: boolean;
}
