// The admin routes' answers. They are classes, and import nothing, so that Swagger's plugin can
// describe them and a browser's code can be typed with them.

/** A key, as a row of the admin routes' list. */
export class IdempotencyKeyDto {
  key!: string;
  /** The user or the API key that sent it; empty for a scope's key, and for nobody's. */
  user_id!: string;
  /** Whose key it is, on a handler with the option `scope`. */
  scope?: string;
  method!: string;
  path!: string;
  completed!: boolean;
  /** Null while the request runs. */
  status_code!: number | null;
  replay_count!: number;
  created_at!: string;
  expires_at!: string;
}

/** A finished step of a key. */
export class StoredStepDto {
  name!: string;
  created_at!: string;
  /** The step's value as JSON; null if it is withheld. */
  body!: string | null;
  withheld?: boolean;
}

/** A key with its stored response. */
export class StoredAnswerDto extends IdempotencyKeyDto {
  headers!: Record<string, string | string[]>;
  /** Null while the request runs, and if the answer is withheld or was not kept. */
  body!: string | null;
  body_encoding!: 'utf8' | 'base64';
  /** True if the caller may not see the body. */
  withheld?: boolean;
  /** False if the answer was too large to keep. */
  kept?: boolean;
  /** The steps that are done, oldest first. Absent if there are none. */
  steps?: StoredStepDto[];
}

/** A page of the list. */
export class IdempotencyKeyPageDto {
  /** With `?key=`, each row has its stored answer too. */
  data!: IdempotencyKeyDto[];
  total_count!: number;
  limit!: number;
  offset!: number;
}

/** The store that holds the keys. */
export class IdempotencyStoreDto {
  /** Such as `redis` or `memory`. */
  backend!: string;
  /** Whether other instances see the same keys. */
  shared!: boolean;
  reason!: string;
  /** Whether this store stands in for one that was asked for. */
  degraded!: boolean;
}

/** The counts of a tenant's keys. */
export class IdempotencyStatsDto {
  total!: number;
  completed!: number;
  in_flight!: number;
  backend!: IdempotencyStoreDto;
}

/** Something that happened to a step of unfinished work. */
export class WorkStepDto {
  name!: string;
  state!: 'done' | 'failed' | 'undone';
  at!: string;
}

/** A workflow, or other work in steps, that has begun and not ended. */
export class WorkDto {
  id!: string;
  /** A workflow's own, or the method and path of other work. */
  name!: string;
  key!: string;
  /** Empty for a scope's work, and for nobody's. */
  user_id!: string;
  scope?: string;
  state!: 'running' | 'waiting' | 'failed';
  /** Whether it has been cancelled, or has met a final error. */
  undoing!: boolean;
  /** False if it is no workflow, so that only its client's retry runs it. */
  resumes_by_itself!: boolean;
  /** Oldest first. */
  steps!: WorkStepDto[];
  attempts!: number;
  /** Of the last attempt that failed. */
  error!: string | null;
  /** True if the caller may not see the error. */
  withheld?: boolean;
  /** Null unless it waits, and resumes by itself. */
  next_attempt_at!: string | null;
  created_at!: string;
}

/** A page of unfinished work, oldest first. */
export class WorkPageDto {
  data!: WorkDto[];
  total_count!: number;
  limit!: number;
  offset!: number;
}

/** What resuming or cancelling has set off. */
export class WorkActionDto {
  id!: string;
  /** If false, nothing runs until the work's client retries. */
  resumes_by_itself!: boolean;
  /** What happens next, in a sentence. */
  detail!: string;
}

/** A message that ran out of attempts, without its payload. */
export class DeadMessageDto {
  id!: string;
  topic!: string;
  group!: string | null;
  attempts!: number;
  /** Of its last attempt. */
  error!: string;
  died_at!: string;
}

/** A page of dead messages, the latest to die first. */
export class DeadMessagePageDto {
  data!: DeadMessageDto[];
  total_count!: number;
  limit!: number;
  offset!: number;
}

/** How many of a topic's dead messages were retried or deleted. */
export class MessageCountDto {
  count!: number;
}
