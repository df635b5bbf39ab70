import { BootError } from '../errors/boot.error.js';
import { ALL_SETTINGS } from './all-settings.js';
import { SERVER_SETTINGS, type ServerVariable, type ValueOf } from './server-settings.js';

/** The settings that the process started with. It exists only if all of them are valid. */
export class Config {
  private readonly texts = new Map<string, string>();

  constructor(environment: (variable: string) => string | undefined) {
    const faults: string[] = [];
    for (const setting of ALL_SETTINGS) {
      const text = environment(setting.variable)?.trim();
      if (!text) continue;
      this.texts.set(setting.variable, text);
      const fault = setting.check(text);
      if (fault) faults.push(fault);
    }
    if (faults.length > 0) throw new BootError(faults);
  }

  /** The value in force. It is parsed on each call, so read it once. */
  get<V extends ServerVariable>(variable: V): ValueOf<V> {
    const setting = SERVER_SETTINGS[variable];
    return setting.format.parse(this.textOf(variable) ?? setting.default) as ValueOf<V>;
  }

  /** The text that the process started with: the environment's, or else the default. */
  textInForce(variable: string): string {
    const setting = ALL_SETTINGS.find((each) => each.variable === variable);
    return this.textOf(variable) ?? setting?.default ?? '';
  }

  /** What the environment or `.env` says; undefined if it is unset or empty. */
  textOf(variable: string): string | undefined {
    return this.texts.get(variable);
  }
}
