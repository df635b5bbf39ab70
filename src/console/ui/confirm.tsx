import { useMutation } from '@tanstack/react-query';
import type { LucideIcon } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { flushSync } from 'react-dom';
import { describeError } from '../api/http.js';
import { reloadQueries } from '../api/queries.js';
import { Button, IconButton } from './button.js';
import { Callout } from './callout.js';
import { Dialog } from './dialog.js';
import { notify } from './toasts.js';

interface Question {
  /** What the confirming button says, such as "Delete user". */
  readonly action: string;
  readonly consequence: ReactNode;
  /** Text to type first, for what destroys a great deal. */
  readonly mustType?: string;
  /** Holds the action back, as while what it would do is being read. */
  readonly blocked?: boolean;
  /** Stands above the buttons. */
  readonly children?: ReactNode;
  readonly perform: () => Promise<unknown>;
  /** Shows a refusal that has more to it than its message. */
  readonly explain?: (error: Error) => ReactNode;
  readonly doneMessage: string;
  /** Leaves the page, for an action that removes what the page shows. */
  readonly leave?: () => Promise<void> | void;
}

interface Opener {
  readonly icon: LucideIcon;
  /** Makes it an icon button with this name. */
  readonly iconLabel?: string;
}

/** A button that asks before it acts. */
export function ConfirmButton({ icon, iconLabel, ...question }: Question & Opener): ReactNode {
  return (
    <AskButton {...{ icon, iconLabel }} action={question.action}>
      {(close) => <Confirmation {...question} onClose={close} />}
    </AskButton>
  );
}

/** The button alone, for a question that reads something once it is asked. */
export function AskButton(
  props: Opener & { action: string; children: (close: () => void) => ReactNode },
): ReactNode {
  const { icon, iconLabel, action, children } = props;
  const [asking, setAsking] = useState(false);
  const button = { icon, 'aria-haspopup': 'dialog', onClick: () => setAsking(true) } as const;
  return (
    <>
      {iconLabel ? (
        <IconButton label={iconLabel} {...button} />
      ) : (
        <Button {...button}>{action}</Button>
      )}
      {asking && children(() => setAsking(false))}
    </>
  );
}

export function Confirmation(props: Question & { onClose: () => void }): ReactNode {
  const { action, consequence, mustType = '', perform, doneMessage, leave, onClose } = props;
  const [typed, setTyped] = useState('');
  const { mutate, isPending, error } = useMutation({
    mutationFn: perform,
    onSuccess: async () => {
      // At once, or the page would ask again for what has just been deleted.
      flushSync(() => void leave?.());
      await reloadQueries();
      onClose();
      notify(doneMessage);
    },
  });
  return (
    <Dialog kind="alert" title={`${action}?`} description={consequence} onClose={onClose}>
      {props.children}
      {mustType && (
        <label className="field">
          <span>
            Type <code>{mustType}</code> to confirm
          </span>
          <input
            className="input"
            value={typed}
            onChange={({ target }) => setTyped(target.value)}
          />
        </label>
      )}
      {error && (props.explain?.(error) ?? <Callout tone="danger" title={describeError(error)} />)}
      <div className="dialog-actions">
        <Button onClick={onClose}>Cancel</Button>
        <Button
          variant="danger"
          pending={isPending}
          disabled={typed !== mustType || props.blocked}
          onClick={() => mutate()}
        >
          {action}
        </Button>
      </div>
    </Dialog>
  );
}
