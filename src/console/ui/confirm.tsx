import type { LucideIcon } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { flushSync } from 'react-dom';
import { describeError } from '../api/errors.js';
import { useAction } from '../api/use-action.js';
import { useIsMounted } from '../lib/lifetime.js';
import { Button, IconButton } from './button.js';
import { Callout } from './callout.js';
import { Dialog } from './dialog.js';
import { notify } from './toasts.js';

interface ConfirmationProps<Result> {
  /** What the confirming button says, such as "Delete user". */
  readonly action: string;
  readonly consequence: ReactNode;
  /** For an action that destroys nothing. */
  readonly harmless?: boolean;
  /** Text to type first, for what destroys a great deal. */
  readonly mustType?: string;
  /** Holds the action back, as while what it would do is being read. */
  readonly blocked?: boolean;
  /** Shown above the buttons. */
  readonly children?: ReactNode;
  readonly perform: () => Promise<Result>;
  /** Shows a refusal that has more to it than its message. */
  readonly explain?: (error: unknown) => ReactNode;
  readonly doneMessage?: string;
  readonly onDone?: (result: Result) => void;
  /** Leaves the page, for an action that removes what the page shows. */
  readonly leave?: () => Promise<void> | void;
}

interface Opener {
  readonly icon: LucideIcon;
  /** Makes it an icon button with this name. */
  readonly iconLabel?: string;
}

/** A button that asks before it acts. */
export function ConfirmButton<Result>(props: ConfirmationProps<Result> & Opener): ReactNode {
  const { icon, iconLabel, ...question } = props;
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

export function Confirmation<Result>(
  props: ConfirmationProps<Result> & { onClose: () => void },
): ReactNode {
  const { action, consequence, onClose } = props;
  return (
    <Dialog kind="alert" title={`${action}?`} description={consequence} onClose={onClose}>
      <ConfirmationBody {...props} />
    </Dialog>
  );
}

function ConfirmationBody<Result>(
  props: ConfirmationProps<Result> & { onClose: () => void },
): ReactNode {
  const { action, mustType = '', perform, doneMessage, leave, onClose } = props;
  const [typed, setTyped] = useState('');
  const [error, setError] = useState<unknown>();
  const isMounted = useIsMounted();
  const { run, pending } = useAction(
    async () => {
      setError(undefined);
      const result = await perform();
      // Leave at once, or the page would ask the server for what has just been deleted.
      if (isMounted()) flushSync(() => void leave?.());
      return result;
    },
    {
      onError: setError,
      onDone: (result) => {
        onClose();
        props.onDone?.(result);
        if (doneMessage) notify(doneMessage);
      },
    },
  );
  return (
    <>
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
      {error !== undefined &&
        (props.explain?.(error) ?? <Callout tone="danger" title={describeError(error)} />)}
      <div className="dialog-actions">
        <Button unavailable={pending} onClick={onClose}>
          Cancel
        </Button>
        <Button
          variant={props.harmless ? 'primary' : 'danger'}
          pending={pending}
          disabled={typed !== mustType || props.blocked}
          onClick={() => run()}
        >
          {action}
        </Button>
      </div>
    </>
  );
}
