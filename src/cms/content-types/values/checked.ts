/** Why a value is refused. `reason` completes a sentence that starts with the field's name. */
export interface Refused {
  kind: 'refused';
  code: string;
  reason: string;
}

export type Checked<T> = { kind: 'accepted'; value: T } | Refused;

export const accept = <T>(value: T): Checked<T> => ({ kind: 'accepted', value });

export const refuse = (code: string, reason: string): Refused => ({
  kind: 'refused',
  code,
  reason,
});
