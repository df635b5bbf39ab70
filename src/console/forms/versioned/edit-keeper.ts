import type { FieldValues, UseFormReturn } from 'react-hook-form';
import { AttemptKeeper } from '../../api/attempts.js';
import { isSameJson } from '../../lib/json.js';
import { tabStorage } from '../../lib/storage.js';
import type { Edit } from './edit.js';

/** The touched part of an edit. */
export const readEdit = <Values>(name: string): Edit<Partial<Values>> | undefined =>
  tabStorage.read(`${name}.edit`) as Edit<Partial<Values>> | undefined;

export function keepEdit<Values extends FieldValues>(
  name: string,
  { base, values }: Edit<Values>,
  pinned: readonly string[] = [],
): void {
  const touched = Object.keys(values).filter(
    (key) => pinned.includes(key) || !isSameJson(values[key], base[key]),
  );
  const partOf = (whole: Values): object =>
    Object.fromEntries(touched.map((key) => [key, whole[key]]));
  if (touched.length === 0) tabStorage.remove(`${name}.edit`);
  else tabStorage.write(`${name}.edit`, { base: partOf(base), values: partOf(values) });
}

/** Keeps in the tab what a form has changed, what from, and the write whose outcome is unknown. */
export class EditKeeper<Values extends FieldValues> {
  readonly attempts: AttemptKeeper<Partial<Values>>;
  private base: Values;

  constructor(
    private readonly name: string,
    private readonly form: UseFormReturn<Values>,
    saved: Values,
  ) {
    this.attempts = new AttemptKeeper(`${name}.request`);
    this.base = { ...saved, ...readEdit<Values>(name)?.base };
  }

  editTo(values: Values): Edit<Values> {
    return { base: this.base, values };
  }

  /** What an open attempt sent counts as touched, even once it has been typed back. */
  keep(): void {
    const sent = Object.keys(this.attempts.open?.sent ?? {});
    keepEdit(this.name, this.editTo(this.form.getValues()), sent);
  }

  /** Untouched fields take what is saved now. The others keep their base, and so show a conflict. */
  follow(saved: Values): void {
    const touched = readEdit<Values>(this.name);
    this.show({ base: { ...saved, ...touched?.base }, values: { ...saved, ...touched?.values } });
  }

  /** Puts `next` in the place of `submitted`, except where the user has typed on since. */
  advance(submitted: Values, next: Edit<Values>): void {
    const [base, values] = [{ ...next.base }, { ...next.values }];
    const shown = this.form.getValues();
    for (const key of Object.keys(shown) as (keyof Values)[]) {
      if (isSameJson(shown[key], submitted[key])) continue;
      if (!isSameJson(values[key], submitted[key])) base[key] = this.base[key];
      values[key] = shown[key];
    }
    this.show({ base, values });
  }

  reset(saved: Values): void {
    this.attempts.forget();
    this.form.clearErrors();
    this.show({ base: saved, values: saved });
  }

  private show({ base, values }: Edit<Values>): void {
    this.base = base;
    const shown = this.form.getValues();
    const keys = Object.keys({ ...shown, ...values });
    if (keys.some((key) => !isSameJson(shown[key], values[key]))) {
      this.form.reset(values, { keepErrors: true, keepIsSubmitted: true });
    }
    this.keep();
  }
}
