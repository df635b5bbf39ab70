import type { Checked } from '../../fields/checked.js';
import { ValidationFailed, type FieldError } from '../../platform/errors/validation-failed.js';

export const MAX_REPORTED = 100;

/** Gathers what is wrong with a request, so that one answer names every field. */
export class Problems {
  constructor(
    private readonly prefix = '',
    private readonly errors: FieldError[] = [],
  ) {}

  get any(): boolean {
    return this.errors.length > 0;
  }

  /** Whether further problems would go unreported, so that looking for them is a waste. */
  get isFull(): boolean {
    return this.errors.length >= MAX_REPORTED;
  }

  /** A view that reports into the same list, with `prefix` before each name. */
  within(prefix: string): Problems {
    return new Problems(this.prefix + prefix, this.errors);
  }

  add(name: string, code: string, reason: string): void {
    if (this.isFull) return;
    const field = this.prefix + name;
    this.errors.push({ field, message: `${field} ${reason}`, code });
  }

  /** Adds a refusal that was made elsewhere, whose message begins with its field's name. */
  addError({ field, message, code }: FieldError): void {
    if (this.isFull) return;
    this.errors.push({ field: this.prefix + field, message: this.prefix + message, code });
  }

  /** The value, or undefined once its refusal has been noted. */
  take<T>(name: string, checked: Checked<T>): T | undefined {
    if (checked.kind === 'accepted') return checked.value;
    for (const { path = '', code, reason } of [checked, ...(checked.others ?? [])]) {
      this.add(name + path, code, reason);
    }
    return undefined;
  }

  throwIfAny(): void {
    if (this.any) throw new ValidationFailed(this.errors);
  }
}
