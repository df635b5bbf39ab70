import { useState, type ReactNode } from 'react';
import { Button } from './button.js';
import { Dialog } from './dialog.js';

interface Question<Choice extends string> {
  readonly title: string;
  readonly description: ReactNode;
  /** The label of the button that leaves everything as it is. */
  readonly decline: string;
  /** The label of each choice's button. The last one stands out. */
  readonly choices: Readonly<Record<Choice, string>>;
  readonly destructive?: boolean;
}

/** Resolves to undefined if the user declines, or closes the dialog. */
export type Ask = <Choice extends string>(
  question: Question<Choice>,
) => Promise<Choice | undefined>;

/** Lets code put a question to the user, and wait. The caller renders `dialog`. */
export function useQuestion(): { ask: Ask; dialog: ReactNode } {
  const [dialog, setDialog] = useState<ReactNode>();
  const ask: Ask = (question) =>
    new Promise((resolve) =>
      setDialog(
        <QuestionDialog
          {...question}
          onChoose={(choice) => {
            setDialog(undefined);
            resolve(choice);
          }}
        />,
      ),
    );
  return { ask, dialog };
}

function QuestionDialog<Choice extends string>(
  props: Question<Choice> & { onChoose: (choice?: Choice) => void },
): ReactNode {
  const { title, description, decline, choices, destructive, onChoose } = props;
  const names = Object.keys(choices) as Choice[];
  const emphasis = destructive ? 'danger' : 'primary';
  return (
    <Dialog kind="alert" title={title} description={description} onClose={() => onChoose()}>
      <div className="dialog-actions">
        <Button onClick={() => onChoose()}>{decline}</Button>
        {names.map((name) => (
          <Button
            key={name}
            variant={name === names.at(-1) ? emphasis : 'secondary'}
            onClick={() => onChoose(name)}
          >
            {choices[name]}
          </Button>
        ))}
      </div>
    </Dialog>
  );
}
