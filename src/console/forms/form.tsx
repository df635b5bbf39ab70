import './forms.css';
import type { KeyboardEvent, ReactNode, SyntheticEvent } from 'react';
import { FormProvider, type FieldValues } from 'react-hook-form';
import { useUnloadWarning } from '../lib/lifetime.js';
import { Button } from '../ui/button.js';
import { Callout } from '../ui/callout.js';
import { useOnDismiss } from '../ui/dialog.js';
import type { FormController } from './use-submission.js';

interface FormProps<Values extends FieldValues> {
  readonly controller: FormController<Values>;
  readonly submitLabel: string;
  readonly onCancel?: () => void;
  readonly readOnly?: boolean;
  /** Accepts typing during a save. Only for a form that has somewhere to keep that text. */
  readonly editableWhileSaving?: boolean;
  readonly id?: string;
  /** Shown before the buttons. */
  readonly status?: ReactNode;
  /** Follows the submit button, and takes over as the primary one. */
  readonly primary?: ReactNode;
  /** Leads to where the form's problem can be mended. */
  readonly remedy?: ReactNode;
  readonly children: ReactNode;
}

/** Drops a form's unsaved input, if the user agrees or there is none. Gives whether it did. */
export async function askToDiscard<Values extends FieldValues>({
  unsaved,
  ask,
}: FormController<Values>): Promise<boolean> {
  if (unsaved?.exists() || unsaved?.mayBeSaved()) {
    const choice = await ask({
      title: 'Discard your changes?',
      description: unsaved.mayBeSaved()
        ? 'Your last attempt got no response, so it may have been saved. Save again to find out.'
        : 'What you entered has not been saved.',
      decline: 'Keep editing',
      choices: { discard: 'Discard changes' },
      destructive: true,
    });
    if (!choice) return false;
  }
  unsaved?.discard();
  return true;
}

/** Elsewhere Shift+Enter starts a new line, so in a one-line input it must not submit. */
function ignoreShiftEnter(event: KeyboardEvent): void {
  const isInput = event.target instanceof HTMLInputElement;
  if (isInput && event.key === 'Enter' && event.shiftKey) event.preventDefault();
}

export function Form<Values extends FieldValues>(props: FormProps<Values>): ReactNode {
  const { controller, onCancel } = props;
  const { form, onSubmit, pending, problem, unsaved } = controller;
  const cancel = (): void => void askToDiscard(controller).then((done) => done && onCancel?.());
  useOnDismiss(cancel);
  useUnloadWarning(() => unsaved?.exists() ?? false);

  // React restores an input whose change reaches no handler. A disabled one would lose the focus.
  const refuseWhileSaving = (event: SyntheticEvent): void => {
    const isOwn = event.currentTarget.contains(event.target as Node);
    if (isOwn && pending && !props.editableWhileSaving) event.stopPropagation();
  };
  return (
    <FormProvider {...form}>
      <form
        id={props.id}
        className="form"
        noValidate
        onSubmit={onSubmit}
        onChangeCapture={refuseWhileSaving}
        onKeyDown={ignoreShiftEnter}
      >
        {unsaved?.restored && (
          <Callout
            tone="info"
            title="Your unsaved changes were restored"
            action={
              <Button unavailable={pending} onClick={() => void askToDiscard(controller)}>
                Discard
              </Button>
            }
          />
        )}
        {props.children}
        {!props.readOnly && (
          <div className="form-actions">
            {problem && <Callout tone="danger" title={problem} action={props.remedy} />}
            {props.status && <div className="form-status row">{props.status}</div>}
            {onCancel && (
              <Button unavailable={pending} onClick={cancel}>
                Cancel
              </Button>
            )}
            <Button
              type="submit"
              variant={props.primary ? 'secondary' : 'primary'}
              pending={pending}
            >
              {props.submitLabel}
            </Button>
            {props.primary}
          </div>
        )}
        {controller.dialog}
      </form>
    </FormProvider>
  );
}
