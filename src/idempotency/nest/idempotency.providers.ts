import type { EventEmitter } from 'node:events';
import type { Provider } from '@nestjs/common';
import { ModuleRef, ModulesContainer } from '@nestjs/core';
import { Activity } from './activity.js';
import { AnswerCodec } from '../core/answer-codec.js';
import { Engine } from '../core/engine.js';
import { KeyHolder } from '../core/key-holder.js';
import { Keyring } from '../core/keyring.js';
import { IdempotencyEvents } from './idempotency.events.js';
import { GIVEN_OPTIONS, IDEMPOTENCY_OPTIONS } from './idempotency.module-definition.js';
import type { IdempotencyOptions } from '../settings/idempotency.options.js';
import { checkOptions } from '../settings/check-options.js';
import { findHostConfig } from '../settings/host-config.js';
import { ResolvedSettings } from '../settings/resolved-settings.js';
import { IdempotencySetupError } from '../settings/setup.error.js';
import { chooseStore } from '../stores/choose-store.js';
import { GuardedStore } from '../stores/guarded-store.js';
import { IdempotencyRedis } from '../stores/idempotency-redis.js';
import { IdempotencyStore } from '../ports/idempotency-store.js';
import { loadTracing, TRACING } from './tracing.js';

const BACKEND = Symbol('IdempotencyBackend');

interface Backend {
  readonly store: IdempotencyStore;
  readonly redis?: IdempotencyRedis['client'];
}

async function resolveSettings(
  options: IdempotencyOptions,
  activity: Activity,
  moduleRef: ModuleRef,
  modules: ModulesContainer,
): Promise<ResolvedSettings> {
  const config = await findHostConfig(moduleRef, modules);
  return new ResolvedSettings(
    options,
    (variable) => config?.get(variable) ?? process.env[variable],
    (message) => activity.warn(message),
  );
}

async function chooseBackend(
  { store }: IdempotencyOptions,
  { atBoot }: ResolvedSettings,
  activity: Activity,
): Promise<Backend> {
  if (store) {
    activity.log(`Idempotency store: ${store.info.backend} (${store.info.reason})`);
    return { store };
  }
  const { redisUrl, keyspace, storeTimeout: storeTimeoutMs, memoryMaxBytes } = atBoot;
  const choice = await chooseStore(
    { redisUrl, keyspace, storeTimeoutMs, memoryMaxBytes },
    activity,
  );
  if (choice.kind === 'failed') throw new IdempotencySetupError([choice.problem]);
  return choice;
}

/** Wires up the parts that know nothing of Nest. */
export const coreProviders: Provider[] = [
  { provide: TRACING, useFactory: loadTracing },
  Activity,
  { provide: IdempotencyEvents, useExisting: Activity },
  {
    provide: IDEMPOTENCY_OPTIONS,
    inject: [{ token: GIVEN_OPTIONS, optional: true }],
    useFactory: checkOptions,
  },
  {
    provide: ResolvedSettings,
    inject: [IDEMPOTENCY_OPTIONS, Activity, ModuleRef, ModulesContainer],
    useFactory: resolveSettings,
  },
  {
    provide: BACKEND,
    inject: [IDEMPOTENCY_OPTIONS, ResolvedSettings, Activity],
    useFactory: chooseBackend,
  },
  {
    provide: IdempotencyStore,
    inject: [BACKEND, ResolvedSettings, Activity],
    useFactory: ({ store }: Backend, { atBoot }: ResolvedSettings, activity: Activity) =>
      new GuardedStore(store, atBoot.storeTimeout, activity),
  },
  {
    provide: IdempotencyRedis,
    inject: [BACKEND],
    useFactory: ({ redis }: Backend) => new IdempotencyRedis(redis),
  },
  {
    provide: Keyring,
    inject: [ResolvedSettings],
    useFactory: ({ atBoot }: ResolvedSettings) => new Keyring(atBoot.secrets),
  },
  {
    provide: AnswerCodec,
    inject: [Keyring, ResolvedSettings],
    useFactory: (keyring: Keyring, { atBoot }: ResolvedSettings) =>
      new AnswerCodec(keyring, atBoot.encrypt),
  },
  {
    provide: KeyHolder,
    inject: [IdempotencyStore, BACKEND, ResolvedSettings, Activity],
    useFactory: (
      store: IdempotencyStore,
      { redis }: Backend,
      { atBoot }: ResolvedSettings,
      activity: Activity,
    ) => {
      const holder = new KeyHolder(store, atBoot.lockMaxAge, activity);
      const connection: EventEmitter | undefined = redis;
      // A Cluster tells of a single lost server with the second event.
      for (const event of ['close', '-node']) connection?.on(event, () => holder.doubtClaims());
      return holder;
    },
  },
  {
    provide: Engine,
    inject: [IDEMPOTENCY_OPTIONS, IdempotencyStore, KeyHolder, Keyring, AnswerCodec, Activity],
    useFactory: (
      { receipts: ledger }: IdempotencyOptions,
      store: IdempotencyStore,
      holder: KeyHolder,
      keyring: Keyring,
      codec: AnswerCodec,
      reporter: Activity,
    ) => new Engine({ store, ledger, holder, keyring, codec, reporter }),
  },
];
