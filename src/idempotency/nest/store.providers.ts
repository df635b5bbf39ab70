import type { Provider } from '@nestjs/common';
import { IdempotencyStore } from '../ports/idempotency-store.js';
import { IDEMPOTENCY_OPTIONS, type IdempotencyOptions } from '../settings/idempotency.options.js';
import { ResolvedSettings } from '../settings/resolved-settings.js';
import { IdempotencySetupError } from '../settings/setup.error.js';
import { chooseStore } from '../stores/choose-store.js';
import { GuardedStore } from '../stores/guarded-store.js';
import { IdempotencyRedis, type ChosenStore } from '../stores/store-choice.js';
import { Activity } from './activity.js';

/** Gives a {@link ChosenStore}. */
export const CHOSEN_STORE = Symbol('ChosenStore');

async function choose(
  options: IdempotencyOptions,
  { atBoot }: ResolvedSettings,
  activity: Activity,
): Promise<ChosenStore> {
  const { redisUrl, keyspace, storeTimeout: storeTimeoutMs, memoryMaxBytes } = atBoot;
  const store = typeof options.store === 'object' ? options.store : atBoot.store;
  const choice = await chooseStore(
    { store, ledger: options.receipts, redisUrl, keyspace, storeTimeoutMs, memoryMaxBytes },
    activity,
  );
  if (choice.kind === 'failed') throw new IdempotencySetupError([choice.problem]);
  return choice;
}

export const storeProviders: Provider[] = [
  {
    provide: CHOSEN_STORE,
    inject: [IDEMPOTENCY_OPTIONS, ResolvedSettings, Activity],
    useFactory: choose,
  },
  {
    provide: IdempotencyStore,
    inject: [CHOSEN_STORE, ResolvedSettings, Activity],
    useFactory: ({ store }: ChosenStore, { atBoot }: ResolvedSettings, activity: Activity) =>
      new GuardedStore(store, atBoot.storeTimeout, activity),
  },
  {
    provide: IdempotencyRedis,
    inject: [CHOSEN_STORE],
    useFactory: ({ redis }: ChosenStore) => new IdempotencyRedis(redis?.client),
  },
];
