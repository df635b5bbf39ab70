import { Inject, Optional } from '@nestjs/common';
import { ModuleRef, type ModulesContainer } from '@nestjs/core';
import { IDEMPOTENCY_SETTINGS, valuesOf, type SettingName, type SettingValues } from './catalog.js';
import type { IdempotencyOptions } from './idempotency.options.js';
import type { LiveSettings } from './settings.js';
import { IdempotencySetupError } from './setup.error.js';

export type LiveValues = Pick<SettingValues, keyof LiveSettings>;

type Texts = Record<SettingName, string>;

/** The settings in force: live values, over options, over the environment, over the defaults. */
export class ResolvedSettings {
  readonly atBoot: SettingValues;
  /** What `live()` last gave, for code that must not call the host's function. */
  current: LiveValues;
  private readonly bootTexts = {} as Texts;
  private readonly liveTexts: Texts;
  private lastSeen: LiveSettings = {};

  constructor(
    private readonly options: IdempotencyOptions,
    environment: (variable: string) => unknown,
    private readonly warn: (message: string) => void,
  ) {
    const texts = this.bootTexts;
    const problems = [];
    for (const setting of IDEMPOTENCY_SETTINGS) {
      const { option, variable } = setting;
      const given = isUnused(option, options.store, texts)
        ? ''
        : textOf(options[option], option) || textOf(environment(variable), option);
      texts[option] = given || setting.default;
      const problem = setting.check(given);
      if (problem) problems.push(problem);
    }
    this.current = this.atBoot = valuesOf(texts);
    if (this.atBoot.encrypt && this.atBoot.secrets.length === 0) {
      problems.push('IDEMPOTENCY_ENCRYPT needs a secret: set IDEMPOTENCY_SECRETS too');
    }
    if (problems.length > 0) throw new IdempotencySetupError(problems);
    this.liveTexts = { ...texts };
  }

  /** Called for each request, so the host's values are only read again when they have changed. */
  live(): LiveValues {
    const given = this.options.liveSettings?.();
    if (!given || sameSettings(given, this.lastSeen)) return this.current;
    this.lastSeen = { ...given };
    for (const setting of IDEMPOTENCY_SETTINGS.filter(({ live }) => live)) {
      const option = setting.option as keyof LiveSettings;
      const text = textOf(given[option], option) || this.bootTexts[option];
      const problem = setting.check(text);
      if (problem) this.warn(`A live setting is refused, and its last value stays: ${problem}`);
      else this.liveTexts[option] = text;
    }
    return (this.current = valuesOf(this.liveTexts));
  }
}

/** `REDIS_URL` may be meant for something else in a host that keeps its keys elsewhere. */
function isUnused(option: SettingName, store: unknown, earlier: Texts): boolean {
  if (typeof store === 'object') return option === 'store' || option === 'redisUrl';
  return option === 'redisUrl' && ['memory', 'database'].includes(earlier.store.toLowerCase());
}

function sameSettings(a: LiveSettings, b: LiveSettings): boolean {
  return (
    a.dataTtl === b.dataTtl &&
    a.lockTtl === b.lockTtl &&
    a.autoGenerate === b.autoGenerate &&
    (a.autoMethods === b.autoMethods ||
      textOf(a.autoMethods, 'autoMethods') === textOf(b.autoMethods, 'autoMethods'))
  );
}

/** An option as its variable's text, so that both get the same checks and messages. */
function textOf(value: unknown, name: SettingName): string {
  if (value === undefined || value === null) return '';
  if (Array.isArray(value)) return value.join(',') || (name === 'autoMethods' ? 'none' : '');
  return typeof value === 'string' ? value.trim() : JSON.stringify(value);
}

interface HostConfig {
  get(variable: string): unknown;
}

/** The host's `ConfigService`, once it is ready, if it uses the optional `@nestjs/config`. */
export async function findHostConfig(
  own: ModuleRef,
  modules: ModulesContainer,
): Promise<HostConfig | undefined> {
  const library = await import('@nestjs/config').catch(() => undefined);
  if (!library) return undefined;
  const { ConfigModule, ConfigService } = library;

  // Making a class waits for what it injects, which `ModuleRef.get` would not.
  class Reader {
    constructor(@Optional() @Inject(ConfigService) readonly config?: HostConfig) {}
  }
  const global = (await own.create(Reader)).config;
  const local = [...modules.values()].find(({ metatype }) => metatype === ConfigModule);
  if (global || !local) return global;
  return (await local.getProviderByKey<ModuleRef>(ModuleRef).instance.create(Reader)).config;
}
