import type { ReactNode } from 'react';
import { TextField } from './inputs.js';

const MIN_LENGTH = 12;

export function NewPasswordField({ label = 'Password' }: { label?: string }): ReactNode {
  return (
    <TextField
      name="password"
      label={label}
      type="password"
      autoComplete="new-password"
      required
      hint={`At least ${MIN_LENGTH} characters.`}
      check={(text) => (text.length < MIN_LENGTH ? 'This password is too short.' : undefined)}
    />
  );
}
