import type { Format } from './formats.js';
import type { SettingDescription } from './settings.js';

/** A variable that is read from the environment. */
export interface Setting<T> {
  /** As the variable's text; empty when there is none. */
  readonly default: string;
  readonly description: string;
  readonly format: Format<T>;
  /** It may change while the application runs. */
  readonly live?: true;
  /** Its value is never shown, not even in an error. */
  readonly secret?: true;
}

export type DescribedSetting = Omit<SettingDescription, 'option'>;

/** Says what is wrong with a setting's text, if anything is. Empty text means the default. */
export function problemWithText(
  variable: string,
  { format, secret }: Setting<unknown>,
  text: string,
): string | undefined {
  const value = text.trim();
  if (value === '' || format.parse(value) !== undefined) return undefined;
  return `${variable} must be ${format.expected}${secret ? '' : `, not ${JSON.stringify(value)}`}`;
}

export function describeSetting(variable: string, setting: Setting<unknown>): DescribedSetting {
  return {
    variable,
    default: setting.default,
    description: setting.description,
    live: setting.live ?? false,
    secret: setting.secret ?? false,
    check: (text) => problemWithText(variable, setting, text),
  };
}
