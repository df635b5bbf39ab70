import type { Provider } from '@nestjs/common';
import { ModuleRef, ModulesContainer } from '@nestjs/core';
import { AnswerCodec } from '../core/answer-codec.js';
import { Engine } from '../core/engine.js';
import { Reporter } from '../core/events.js';
import { Keyring } from '../core/keyring.js';
import { LockManager } from '../core/lock-manager.js';
import { WorkContexts } from '../core/work-context.js';
import { IdempotencyService } from '../idempotency.service.js';
import { IdempotencyStore } from '../ports/idempotency-store.js';
import { checkOptions } from '../settings/check-options.js';
import { findHostConfig, ResolvedSettings } from '../settings/resolved-settings.js';
import { IDEMPOTENCY_OPTIONS, type IdempotencyOptions } from '../settings/idempotency.options.js';
import type { ChosenStore } from '../stores/store-choice.js';
import { keepsSteps } from '../workflows/journal.js';
import { StepRunner } from '../workflows/step-runner.js';
import { Activity, IdempotencyEvents, loadTracing } from './activity.js';
import { GIVEN_OPTIONS } from './idempotency.module-definition.js';
import { isInjected } from './is-injected.js';
import { CHOSEN_STORE, storeProviders } from './store.providers.js';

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
  { provide: Activity, useFactory: async () => new Activity(await loadTracing()) },
  { provide: IdempotencyEvents, useExisting: Activity },
  { provide: Reporter, useExisting: Activity },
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
    provide: LockManager,
    inject: [IdempotencyStore, CHOSEN_STORE, ResolvedSettings, Reporter],
    useFactory: (
      store: IdempotencyStore,
      { redis }: ChosenStore,
      { atBoot }: ResolvedSettings,
      reporter: Reporter,
    ) => {
      const locks = new LockManager(store, atBoot.lockMaxAge, reporter);
      redis?.onDisconnect(() => locks.onDisconnect());
      return locks;
    },
  },
  {
    provide: WorkContexts,
    inject: [IDEMPOTENCY_OPTIONS, ModulesContainer],
    useFactory: ({ receipts }: IdempotencyOptions, modules: ModulesContainer) => {
      const contexts = new WorkContexts();
      // A ledger's own AsyncLocalStorage has the same cost already.
      if (receipts || isInjected(IdempotencyService, modules)) contexts.tracking = true;
      return contexts;
    },
  },
  {
    provide: Engine,
    inject: [
      IDEMPOTENCY_OPTIONS,
      IdempotencyStore,
      LockManager,
      Keyring,
      AnswerCodec,
      WorkContexts,
      Reporter,
      ResolvedSettings,
    ],
    useFactory: (
      { receipts: ledger }: IdempotencyOptions,
      store: IdempotencyStore,
      locks: LockManager,
      keyring: Keyring,
      codec: AnswerCodec,
      contexts: WorkContexts,
      reporter: Reporter,
      { atBoot }: ResolvedSettings,
    ) => {
      const parts = { codec, reporter, canSeal: !!keyring.sealer, lockMaxAgeMs: atBoot.lockMaxAge };
      const steps = keepsSteps(ledger) ? new StepRunner({ ...parts, ledger }, contexts) : undefined;
      return new Engine({
        store,
        ledger,
        locks,
        keyring,
        codec,
        contexts,
        reporter,
        runSteps: steps?.run,
      });
    },
  },
];
