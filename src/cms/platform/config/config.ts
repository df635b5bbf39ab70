import { plainToInstance } from 'class-transformer';
import { validateSync } from 'class-validator';
import { IDEMPOTENCY_SETTINGS } from '../../../idempotency/index.js';
import { BootError } from '../errors/boot.error.js';
import { ALL_SETTINGS, ServerSettings } from './server-settings.js';

/** The settings that the process started with. It exists only if all of them are valid. */
export class Config {
  private readonly texts = new Map<string, string>();
  private readonly settings: ServerSettings;

  constructor(environment: (variable: string) => string | undefined) {
    const inForce: Record<string, string> = {};
    for (const { variable } of ALL_SETTINGS) {
      const text = environment(variable)?.trim();
      if (text) this.texts.set(variable, text);
      if (this.textInForce(variable)) inForce[variable] = this.textInForce(variable);
    }
    this.settings = plainToInstance(ServerSettings, inForce);

    const faults = [
      ...validateSync(this.settings).map(({ property, constraints = {} }) =>
        this.describeFault(property, Object.values(constraints)[0]),
      ),
      ...IDEMPOTENCY_SETTINGS.flatMap((each) => each.check(this.textOf(each.variable) ?? '') ?? []),
    ];
    if (faults.length > 0) throw new BootError(faults);
  }

  get<V extends keyof ServerSettings>(variable: V): ServerSettings[V] {
    return this.settings[variable];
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

  private describeFault(variable: string, expected = 'valid'): string {
    const isSecret = ALL_SETTINGS.some((each) => each.variable === variable && each.secret);
    const given = isSecret ? '' : `, not ${JSON.stringify(this.textOf(variable))}`;
    return `${variable} must be ${expected}${given}`;
  }
}
