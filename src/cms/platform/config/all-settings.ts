import { IDEMPOTENCY_SETTINGS, type SettingDescription } from '../../../idempotency/index.js';
import { SERVER_SETTINGS, type ServerSetting } from './server-settings.js';

export type Setting = Omit<SettingDescription, 'option'>;

function describe([variable, setting]: [string, ServerSetting<unknown>]): Setting {
  const { format, description, secret = false } = setting;
  return {
    variable,
    default: setting.default,
    description,
    secret,
    live: false,
    check(text) {
      if (format.parse(text) !== undefined) return undefined;
      const given = secret ? '' : ` (got ${JSON.stringify(text)})`;
      return `${variable} must be ${format.expects}${given}`;
    },
  };
}

/** Every variable that the server reads, for the check at boot and for the settings routes. */
export const ALL_SETTINGS: readonly Setting[] = [
  ...Object.entries(SERVER_SETTINGS).map(describe),
  ...IDEMPOTENCY_SETTINGS,
];
