import { useState, type ReactNode } from 'react';
import { Button } from './button.js';
import { Callout } from './callout.js';
import { CodeBlock } from './code-block.js';
import { Dialog, useOnDismiss } from './dialog.js';

interface ShownOnceProps {
  /** What the secret is, such as "API key". */
  readonly label: string;
  readonly secret: string;
  readonly title: string;
  /** Why it can't be shown again. */
  readonly children: ReactNode;
  readonly onClose: () => void;
}

/** A dialog's last step: a secret that is lost with the dialog, which therefore asks before it closes. */
export function ShownOnce({ label, secret, title, children, onClose }: ShownOnceProps): ReactNode {
  const [asking, setAsking] = useState(false);
  const stay = (): void => setAsking(false);
  useOnDismiss(() => {
    setAsking(true);
    return false;
  });
  return (
    <>
      <Callout tone="warning" title={title}>
        {children}
      </Callout>
      <CodeBlock label={label} text={secret} />
      <div className="dialog-actions">
        <Button variant="primary" autoFocus onClick={onClose}>
          Done
        </Button>
      </div>
      {asking && (
        <Dialog
          kind="alert"
          title="Have you copied it?"
          description="Once this is closed, it cannot be shown again."
          onClose={stay}
        >
          <div className="dialog-actions">
            <Button onClick={stay}>Go back</Button>
            <Button variant="danger" onClick={onClose}>
              Close anyway
            </Button>
          </div>
        </Dialog>
      )}
    </>
  );
}
