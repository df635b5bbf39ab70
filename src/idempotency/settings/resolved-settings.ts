import type { IdempotencyOptions } from './idempotency.options.js';
import { IdempotencySetupError } from './setup.error.js';
import { CATALOG, problemWith, SETTING_NAMES, type SettingName } from './catalog.js';
import type { LiveSettings } from './settings.js';

/** Each setting as a value: durations in milliseconds. */
export type SettingValues = {
  readonly [Name in SettingName]: NonNullable<
    ReturnType<(typeof CATALOG)[Name]['format']['parse']>
  >;
};

export type LiveValues = Pick<SettingValues, keyof LiveSettings>;

const LIVE_NAMES = ['autoMethods', 'dataTtl', 'lockTtl', 'autoGenerate'] as const;

/** The settings in force: live values, over options, over the environment, over the defaults. */
export class ResolvedSettings {
  readonly atBoot: SettingValues;
  private current: LiveValues;
  private lastSeen: LiveSettings = {};

  constructor(
    private readonly options: IdempotencyOptions,
    environment: (variable: string) => unknown,
    private readonly warn: (message: string) => void,
  ) {
    const given = (name: SettingName): string =>
      textOf(options[name], name) || textOf(environment(CATALOG[name].variable), name);
    const unused = unusedSettings(options.store, given);
    const texts = SETTING_NAMES.map(
      (name) =>
        [name, (unused.includes(name) ? '' : given(name)) || CATALOG[name].default] as const,
    );
    const problems = texts.flatMap(([name, text]) => problemWith(name, text) ?? []);
    const values = texts.map(([name, text]) => [name, CATALOG[name].format.parse(text)]);
    const parsed = Object.fromEntries(values) as Partial<SettingValues>;
    if (parsed.encrypt && parsed.secrets?.length === 0) {
      problems.push('IDEMPOTENCY_ENCRYPT needs a secret: set IDEMPOTENCY_SECRETS too');
    }
    if (problems.length > 0) throw new IdempotencySetupError(problems);
    this.current = this.atBoot = parsed as SettingValues;
  }

  /** Called for each request, so the host's values are only read again when they have changed. */
  live(): LiveValues {
    const given = this.options.liveSettings?.();
    if (given && !sameSettings(given, this.lastSeen)) {
      this.lastSeen = { ...given };
      const values = LIVE_NAMES.map((name) => [
        name,
        this.liveValue(name, textOf(given[name], name)),
      ]);
      this.current = Object.fromEntries(values) as LiveValues;
    }
    return this.current;
  }

  private liveValue(name: keyof LiveSettings, text: string): unknown {
    if (text === '') return this.atBoot[name];
    const problem = problemWith(name, text);
    if (problem === undefined) return CATALOG[name].format.parse(text);
    this.warn(`A live setting is refused, and its last value stays: ${problem}`);
    return this.current[name];
  }
}

/** `REDIS_URL` may be meant for something else in a host that keeps its keys elsewhere. */
function unusedSettings(
  store: IdempotencyOptions['store'],
  given: (name: SettingName) => string,
): SettingName[] {
  if (typeof store === 'object') return ['store', 'redisUrl'];
  return ['memory', 'database'].includes(given('store').toLowerCase()) ? ['redisUrl'] : [];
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

/** Options take the same road as variables, so both get the same checks and messages. */
function textOf(value: unknown, name: SettingName): string {
  if (value === undefined || value === null) return '';
  if (Array.isArray(value)) return value.join(',') || (name === 'autoMethods' ? 'none' : '');
  return typeof value === 'string' ? value.trim() : JSON.stringify(value);
}
