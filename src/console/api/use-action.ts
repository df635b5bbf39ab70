import { useRef, useState } from 'react';
import { useIsMounted, useUnloadWarning } from '../lib/lifetime.js';
import { useHoldDialog } from '../ui/dialog.js';
import { notify } from '../ui/toasts.js';
import { describeError } from './errors.js';
import { reloadQueries } from './queries.js';

type ErrorHandler = (error: unknown) => void;

const notifyError: ErrorHandler = (error) => notify(describeError(error), 'error');

interface Runner {
  readonly start: (work: () => Promise<unknown>, onError: ErrorHandler) => void;
  readonly pending: boolean;
}

/**
 * Runs a control's writes one at a time, and sees that each outcome is shown. The dialog around the
 * control stays open meanwhile, and an error becomes a toast if the user has left the page.
 */
export function useRunner(): Runner {
  const [pending, setPending] = useState(false);
  const running = useRef(false);
  const isMounted = useIsMounted();
  useHoldDialog(pending);
  useUnloadWarning(() => running.current);

  const start: Runner['start'] = (work, onError) => {
    if (running.current) return;
    running.current = true;
    setPending(true);
    void work()
      .catch((error: unknown) => (isMounted() ? onError : notifyError)(error))
      .finally(() => {
        running.current = false;
        setPending(false);
      });
  };
  return { start, pending };
}

interface ActionOptions<Result> {
  /** Called once the page shows the write's effect. By default, a text result becomes a toast. */
  readonly onDone?: (result: Result) => void;
  /** Shows the error in place of a toast. */
  readonly onError?: ErrorHandler;
}

interface Action<Input> {
  readonly run: (input: Input) => void;
  readonly pending: boolean;
}

function notifyResult(result: unknown): void {
  if (typeof result === 'string') notify(result);
}

/** A write that needs no form. */
export function useAction<Result, Input = void>(
  perform: (input: Input) => Promise<Result>,
  { onDone = notifyResult, onError = notifyError }: ActionOptions<Result> = {},
): Action<Input> {
  const { start, pending } = useRunner();
  const run = (input: Input): void =>
    start(async () => {
      const result = await perform(input);
      await reloadQueries();
      onDone(result);
    }, onError);
  return { run, pending };
}
