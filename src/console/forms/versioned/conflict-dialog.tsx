import './conflict.css';
import { useState, type ReactNode } from 'react';
import { Button } from '../../ui/button.js';
import { Dialog } from '../../ui/dialog.js';
import type { Choices, Side } from './edit.js';

const SIDES: readonly (readonly [Side, string])[] = [
  ['mine', 'Yours'],
  ['theirs', 'Theirs'],
  ['both', 'Both'],
];

/** A part that two people changed, with each version of it that can be chosen. */
export interface Conflict extends Partial<Record<Side, ReactNode>> {
  readonly key: string;
  readonly label: string;
}

interface Question {
  readonly conflicts: readonly Conflict[];
  readonly answer: (choices: Choices | undefined) => void;
}

export function useConflictDialog(): {
  askToChoose: (conflicts: readonly Conflict[]) => Promise<Choices | undefined>;
  conflictDialog: ReactNode;
} {
  const [question, setQuestion] = useState<Question>();
  const askToChoose = (conflicts: readonly Conflict[]): Promise<Choices | undefined> =>
    new Promise<Choices | undefined>((answer) => setQuestion({ conflicts, answer })).finally(() =>
      setQuestion(undefined),
    );
  return { askToChoose, conflictDialog: question && <ConflictDialog {...question} /> };
}

function ConflictDialog({ conflicts, answer }: Question): ReactNode {
  const [choices, setChoices] = useState<Choices>(new Map());
  const open = conflicts.length - choices.size;
  return (
    <Dialog
      kind="wide"
      title="Someone else saved first"
      description="Choose what to keep where you differ. Changes that don't clash are merged."
      onClose={() => answer(undefined)}
    >
      {conflicts.map((conflict) => (
        <fieldset key={conflict.key} className="conflict">
          <legend>{conflict.label}</legend>
          {SIDES.filter(([side]) => side in conflict).map(([side, label]) => (
            <div key={side} className="conflict-side">
              <label className="choice">
                <input
                  type="radio"
                  name={conflict.key}
                  checked={choices.get(conflict.key) === side}
                  onChange={() => setChoices(new Map(choices).set(conflict.key, side))}
                />
                {label}
              </label>
              <div className="verbatim">{conflict[side]}</div>
            </div>
          ))}
        </fieldset>
      ))}
      <div className="dialog-actions conflict-actions">
        <p className="muted" role="status">
          {open > 0 && `${open} left to choose`}
        </p>
        <Button onClick={() => answer(undefined)}>Keep editing</Button>
        <Button variant="primary" disabled={open > 0} onClick={() => answer(choices)}>
          Continue with these
        </Button>
      </div>
    </Dialog>
  );
}
