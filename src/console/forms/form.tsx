import './forms.css';
import type { ReactNode } from 'react';
import { FormProvider, type FieldValues } from 'react-hook-form';
import { Button } from '../ui/button.js';
import { Callout } from '../ui/callout.js';
import { useOnDismiss } from '../ui/dialog.js';
import type { FormController } from './use-submission.js';

interface FormProps<Values extends FieldValues> {
  readonly controller: FormController<Values>;
  readonly submitLabel: string;
  readonly onCancel?: () => void;
  readonly readOnly?: boolean;
  readonly id?: string;
  /** Stands before the buttons. */
  readonly status?: ReactNode;
  /** Follows the submit button, and takes over as the primary one. */
  readonly primary?: ReactNode;
  /** Leads to where the form's problem can be mended. */
  readonly remedy?: ReactNode;
  readonly children: ReactNode;
}

export function Form<Values extends FieldValues>(props: FormProps<Values>): ReactNode {
  const { form, onSubmit, pending, problem, discardDraft, restored } = props.controller;
  useOnDismiss(() => discardDraft?.());
  const cancel = (): void => {
    discardDraft?.();
    props.onCancel?.();
  };
  return (
    <FormProvider {...form}>
      <form id={props.id} className="form" noValidate onSubmit={onSubmit}>
        {restored && (
          <Callout
            tone="info"
            title="Your unsaved changes were restored"
            action={<Button onClick={discardDraft}>Discard</Button>}
          />
        )}
        {props.children}
        {!props.readOnly && (
          <div className="form-actions">
            {problem && <Callout tone="danger" title={problem} action={props.remedy} />}
            {props.status && <div className="form-status row">{props.status}</div>}
            {props.onCancel && <Button onClick={cancel}>Cancel</Button>}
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
      </form>
    </FormProvider>
  );
}
