import { useMutation } from '@tanstack/react-query';
import { notify } from '../ui/toasts.js';
import { describeError } from './http.js';
import { reloadQueries } from './queries.js';

interface Action<Input> {
  readonly run: (input: Input) => void;
  readonly pending: boolean;
}

/** A write that needs no form. `perform` gives the words that confirm it. */
export function useAction<Input = void>(perform: (input: Input) => Promise<string>): Action<Input> {
  const { mutate, isPending } = useMutation({
    mutationFn: perform,
    onSuccess: async (message) => {
      await reloadQueries();
      notify(message);
    },
    onError: (error) => notify(describeError(error), 'error'),
  });
  return { run: mutate, pending: isPending };
}
