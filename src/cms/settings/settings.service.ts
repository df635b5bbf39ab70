import { ConflictException, Injectable } from '@nestjs/common';
import { IDEMPOTENCY_SETTINGS, type LiveSettings } from '../../idempotency/index.js';
import { Config } from '../platform/config/config.js';
import { ALL_SETTINGS } from '../platform/config/server-settings.js';
import type { SettingInfo } from '../platform/config/setting.decorators.js';
import { atHome, type CallerContext } from '../platform/context/caller-context.js';
import { Database } from '../platform/database/database.js';
import { WriteEvents } from '../platform/events/write-events.js';
import { readRetrySettings, type RetrySettings } from './retry-settings.js';
import { SavedSettings, type SavedValues } from './saved-settings.js';
import type {
  RefusedSettingDto,
  SavedSettingDto,
  SaveOutcomeDto,
  SettingDto,
} from './setting.dto.js';

declare module '../platform/events/write-events.js' {
  interface Writes {
    /** One for each setting. */
    'config.update': object;
  }
}

const MAX_LENGTH = 1000;

/** The settings that can be saved, by name. */
const LIVE = new Map(
  IDEMPOTENCY_SETTINGS.filter(({ live }) => live).map((each) => [each.variable, each]),
);

const settingNamed = (key: string): SettingInfo | undefined =>
  ALL_SETTINGS.find(({ variable }) => variable === key);

/** The environment wins over a saved value, and a saved value over the default. */
@Injectable()
export class SettingsService {
  private readonly liveByValues = new WeakMap<object, LiveSettings>();

  constructor(
    private readonly config: Config,
    private readonly saved: SavedSettings,
    private readonly database: Database,
    private readonly events: WriteEvents,
  ) {}

  async list(): Promise<SettingDto[]> {
    await this.saved.reload();
    const { risks } = this.retries();
    return ALL_SETTINGS.map((setting) => {
      const { variable: key, description, secret } = setting;
      const { value, source } = this.inForce(setting);
      return {
        key,
        value: secret ? null : value,
        source,
        live: LIVE.has(key),
        description,
        warning: risks.get(key),
      };
    });
  }

  /** The saved values that are in force, as the idempotency module asks for them on each request. */
  live(): LiveSettings {
    let live = this.liveByValues.get(this.saved.values);
    if (!live) {
      const saved = IDEMPOTENCY_SETTINGS.filter((each) => this.inForce(each).source === 'saved');
      live = Object.fromEntries(saved.map((each) => [each.option, this.inForce(each).value]));
      this.liveByValues.set(this.saved.values, live);
    }
    return live;
  }

  retries(values = this.saved.values): RetrySettings {
    return readRetrySettings((key) => this.textInForce(key, values));
  }

  async save(context: CallerContext, values: Record<string, unknown>): Promise<SaveOutcomeDto> {
    const accepted = new Map<string, string>();
    const refused: RefusedSettingDto[] = [];
    for (const [name, value] of Object.entries(values)) {
      const key = name.toUpperCase();
      const reason = this.reasonToRefuse(key, value);
      if (reason) refused.push({ key, reason });
      else accepted.set(key, String(value).trim());
    }
    if (accepted.size === 0) {
      const error = `nothing was saved: ${refused[0]?.reason ?? 'no setting was named'}`;
      throw new ConflictException({ error, saved: [], refused });
    }

    await this.database.transaction(() => this.write(context, accepted));
    const { risks } = this.retries(accepted);
    const saved = [...accepted].map(([key, value]): SavedSettingDto => ({
      key,
      source: value ? 'saved' : 'default',
      warning: risks.get(key),
    }));
    return { saved, refused };
  }

  private async write(context: CallerContext, values: SavedValues): Promise<void> {
    await this.database.lock('settings');
    const before = await this.saved.read();
    for (const [key, value] of values) {
      await this.saved.save(key, value);
      const change = { from: this.textInForce(key, before), to: this.textInForce(key, values) };
      const changes = settingNamed(key)?.secret ? undefined : { value: change };
      await this.events.emit({
        action: 'config.update',
        actor: atHome(context),
        ids: [key],
        changes,
      });
    }
  }

  private inForce(
    setting: SettingInfo,
    values = this.saved.values,
  ): { value: string; source: SettingDto['source'] } {
    const fromEnvironment = this.config.textOf(setting.variable);
    if (fromEnvironment) return { value: fromEnvironment, source: 'env' };
    const saved = values.get(setting.variable);
    if (saved && !this.reasonToRefuse(setting.variable, saved))
      return { value: saved, source: 'saved' };
    return { value: setting.default, source: 'default' };
  }

  private textInForce(key: string, values: SavedValues): string {
    const setting = settingNamed(key);
    return setting ? this.inForce(setting, values).value : '';
  }

  private reasonToRefuse(key: string, value: unknown): string | undefined {
    const setting = settingNamed(key);
    if (!setting) return `${key} is an unknown setting`;
    if (this.config.textOf(key))
      return `${key} is set by the environment, which wins over a saved value`;
    const live = LIVE.get(key);
    if (!live) return `${key} needs a restart: set it in the environment`;
    if (typeof value !== 'string')
      return `${key} must be given as text, such as "${setting.default}"`;
    if (value.length > MAX_LENGTH) return `${key} must have at most ${MAX_LENGTH} characters`;
    return value.trim() ? live.check(value.trim()) : undefined;
  }
}
