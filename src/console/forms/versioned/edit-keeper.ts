import type { FieldValues, UseFormReturn } from 'react-hook-form';
import type { Api, ApiRequest } from '../../api/client.js';
import { newKey } from '../../lib/new-key.js';
import { tabStorage } from '../../lib/storage.js';
import { keyHeaders, mayHaveRun, settlesNothing } from '../settle.js';
import { isSameJson, type Edit } from './edit.js';

/** A request with a precondition, so that sending it again can undo nothing. */
export interface Write extends Pick<ApiRequest, 'method' | 'headers' | 'body'> {
  readonly path: string;
}

interface Attempt<Values> {
  readonly write: Write;
  readonly sent: Partial<Values>;
}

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
  private base: Values;

  constructor(
    private readonly name: string,
    private readonly form: UseFormReturn<Values>,
    saved: Values,
  ) {
    this.base = { ...saved, ...readEdit<Values>(name)?.base };
  }

  editTo(values: Values): Edit<Values> {
    return { base: this.base, values };
  }

  /** What an open attempt sent counts as touched, even once it has been typed back. */
  keep(): void {
    keepEdit(this.name, this.editTo(this.form.getValues()), Object.keys(this.attempt?.sent ?? {}));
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
    this.attempt = undefined;
    this.form.clearErrors();
    this.show({ base: saved, values: saved });
  }

  async send<Answer>(api: Api, write: Write, sent: Partial<Values>): Promise<Answer> {
    const keyed = { ...write, headers: { ...write.headers, ...keyHeaders(newKey()) } };
    this.attempt = { write: keyed, sent };
    try {
      const answer = await api<Answer>(write.path, keyed);
      this.attempt = undefined;
      return answer;
    } catch (error) {
      if (!mayHaveRun(error)) this.attempt = undefined;
      throw error;
    }
  }

  /** Repeats the open attempt, if there is one, and gives what it sent. It can't land after this. */
  async settle(api: Api): Promise<Partial<Values> | undefined> {
    const { attempt } = this;
    if (!attempt) return undefined;
    await api(attempt.write.path, attempt.write).catch((error: unknown) => {
      if (settlesNothing(error)) throw error;
    });
    return attempt.sent;
  }

  /** Forgets the attempt, once the edit has taken account of it. */
  close(): void {
    this.attempt = undefined;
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

  private get attempt(): Attempt<Values> | undefined {
    return tabStorage.read(`${this.name}.write`) as Attempt<Values> | undefined;
  }

  private set attempt(attempt: Attempt<Values> | undefined) {
    if (attempt) tabStorage.write(`${this.name}.write`, attempt);
    else tabStorage.remove(`${this.name}.write`);
  }
}
