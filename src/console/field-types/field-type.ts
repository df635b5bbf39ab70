import type { ComponentType } from 'react';
import type { ContentType, FieldDefinition, ValidationRule } from '../api/types.js';
import type { FieldProps } from '../forms/field.js';
import type { Versions } from '../forms/versioned/edit.js';
import { asText, humanize } from '../lib/format.js';

export type Flag = 'required' | 'unique' | 'indexed' | 'private' | 'multiple' | 'localized';

/** A test that a filter can put to a field. One with a `value` of its own asks for none. */
export interface Condition {
  readonly label: string;
  readonly operator: string;
  readonly value?: string;
}

export interface InputProps extends FieldProps {
  readonly readOnly?: boolean;
  /** Asks for an input of one line, as in a filter. */
  readonly compact?: boolean;
  /** The entry's field that is being edited, its content type, and its saved value. */
  readonly field?: FieldDefinition;
  readonly owner?: ContentType;
  readonly saved?: unknown;
  /** The route of the entry, once it has been saved. */
  readonly entryPath?: string;
}

/** One of the pieces by which a long or nested value is compared with another version. */
export interface Paragraph {
  readonly field: FieldDefinition;
  readonly text: string;
  /** Where it stands, or what kind it is. */
  readonly labels: readonly string[];
  /** What is compared, if that is more than the text. */
  readonly markup?: string;
}

/** Where in an entry a merge is, and how it goes on from there. */
export interface Merger {
  /** Merges a part of the value. `key` tells it from the other parts, and `label` names it. */
  readonly merge: (
    key: string,
    label: string,
    field: FieldDefinition,
    texts: Versions<string>,
  ) => string;
  /** Asks the user which version of a part to keep. */
  readonly choose: (key: string, label: string, texts: Versions<string>, both?: string) => string;
}

/** What the type builder knows around the field that it shows. */
export interface SettingsProps {
  /** Where the field's values are in the builder's form. */
  readonly path: string;
  readonly entered: FieldDefinition;
  /** The type or component that is being built, as entered so far. */
  readonly owner: Pick<ContentType, 'name' | 'fields'>;
  readonly inComponent: boolean;
}

/** All that the console knows of one type of field. Forms hold every value as text. */
export interface FieldType {
  readonly label: string;
  /** Shown under the input in an entry's form. */
  readonly hint?: string;
  readonly Input: ComponentType<InputProps>;
  /** The text for a stored value other than null. */
  readonly format: (value: unknown, field?: FieldDefinition) => string;
  /** The value for text that is not empty. Throws a message for the user if there is none. */
  readonly parse: (text: string, field?: FieldDefinition) => unknown;
  /** What to send for empty text. By default, null. */
  readonly empty?: (field: FieldDefinition) => unknown;
  /** Whether `Input` can show this text. Otherwise it would look empty. By default it can. */
  readonly canShow?: (text: string) => boolean;
  /** Whether its text is JSON that holds the texts of other fields. */
  readonly nested?: boolean;
  /** Whether the server works the value out, so that it is never saved. */
  readonly computed?: (field: FieldDefinition) => boolean;
  /** Merges two edits of one value part by part, and asks only about the parts that both changed. */
  readonly merge?: (field: FieldDefinition, texts: Versions<string>, merger: Merger) => string;
  /** A way to keep both edits of one value, which the user is offered. */
  readonly combine?: (
    field: FieldDefinition,
    base: string,
    mine: string,
    theirs: string,
  ) => string | undefined;

  /** A form's text, or a filter's, as people read it. By default it is unchanged. */
  readonly preview?: (text: string) => string;
  readonly paragraphs?: (text: string, field: FieldDefinition) => Paragraph[];
  /** Shows a value that is more than text, such as a file. */
  readonly Value?: ComponentType<{ field: FieldDefinition; text: string }>;
  /** How a list shows the field, if it does. */
  readonly column: (field: FieldDefinition) => 'wide' | 'narrow' | undefined;
  /** Replaces the preview in a list. Such a column doesn't sort. */
  readonly Cell?: ComponentType<{ field: FieldDefinition; value: unknown }>;
  /** Whether reads must name the field in `populate`. */
  readonly populated?: boolean;
  /** The members of an entry's data that belong to the field, besides its name. */
  readonly otherKeys?: (field: FieldDefinition) => string[];
  readonly conditions: (field: FieldDefinition) => readonly Condition[];

  readonly flags: (field: FieldDefinition) => readonly Flag[];
  /** The rules that the type builder offers. The first is the usual one. */
  readonly rules: readonly ValidationRule['rule'][];
  /** Whether `min` and `max` limit the value's length, and not the value. */
  readonly hasLength?: boolean;
  /** Reads a line of a "One of" rule. By default, `parse` does. */
  readonly parseChoice?: (line: string) => unknown;
  readonly takesNoDefault?: boolean;
  /** The parts of a definition that only this type has, as the type builder shows and saves them. */
  readonly settings?: {
    readonly Inputs: ComponentType<SettingsProps>;
    /** The values of those inputs, also for a field that is of another type so far. */
    readonly initial: (field: FieldDefinition) => object;
    readonly pick: (entered: FieldDefinition, inComponent: boolean) => Partial<FieldDefinition>;
    readonly describe: (field: FieldDefinition) => string[];
  };
}

/** Given twice for one field, it means either value. */
export const IS: Condition = { label: 'is', operator: 'in' };
export const IS_NOT: Condition = { label: 'is not', operator: 'ne' };
export const PRESENCE: readonly Condition[] = [
  { label: 'is not set', operator: 'null', value: 'true' },
  { label: 'is set', operator: 'null', value: 'false' },
];

export const comparisons = (labels: Record<'gt' | 'gte' | 'lt' | 'lte', string>): Condition[] =>
  Object.entries(labels).map(([operator, label]) => ({ label, operator }));

export const labelOf = ({ label, name }: FieldDefinition): string => label || humanize(name);

/** What most types share. */
export const SCALAR = {
  format: asText,
  parse: (text: string): unknown => text,
  column: () => 'narrow',
  conditions: () => [IS, IS_NOT, ...PRESENCE],
  flags: () => ['required', 'unique', 'indexed', 'private', 'multiple', 'localized'],
  rules: ['enum'],
} satisfies Partial<FieldType>;

/** The part of an input's props that `TextField` and its like take. */
export function plainProps(props: InputProps): FieldProps & Pick<InputProps, 'readOnly'> {
  const { name, label, hint, required, mayBeEmpty, check, readOnly } = props;
  return { name, label, hint, required, mayBeEmpty, check, readOnly };
}

/** An input's `check`. It finds only what can't be sent at all, and the server judges the rest. */
export const inputProblem =
  ({ parse }: Pick<FieldType, 'parse'>, field?: FieldDefinition) =>
  (text: string): string | undefined => {
    try {
      parse(text, field);
      return undefined;
    } catch (error) {
      return (error as Error).message;
    }
  };
