import type { ReactNode } from 'react';

export interface MediaPickerProps {
  /** The field's name, for its buttons and its dialog. */
  readonly label: string;
  /** A file's id, or empty for none. */
  readonly value: string;
  readonly onChange: (id: string) => void;
  readonly disabled?: boolean;
}

export function MediaPicker({ label, value, onChange, disabled }: MediaPickerProps): ReactNode {
  return (
    <input
      aria-label={label}
      value={value}
      disabled={disabled}
      onChange={(event) => onChange(event.target.value)}
    />
  );
}
