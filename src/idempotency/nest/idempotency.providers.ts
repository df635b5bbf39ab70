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
import type { ChosenStore } from '../stores/store-choice.js';
import { CHOSEN_STORE, storeProviders } from './store.providers.js';
import { IdempotencyStore } from '../ports/idempotency-store.js';
import { loadTracing, TRACING } from './tracing.js';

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
  ...storeProviders,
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
    inject: [IdempotencyStore, CHOSEN_STORE, ResolvedSettings, Activity],
    useFactory: (
      store: IdempotencyStore,
      { redis }: ChosenStore,
      { atBoot }: ResolvedSettings,
      activity: Activity,
    ) => {
      const holder = new KeyHolder(store, atBoot.lockMaxAge, activity);
      redis?.onDisconnect(() => holder.doubtClaims());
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
