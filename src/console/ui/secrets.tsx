import { createContext, use, useState, type ReactNode } from 'react';
import { useUnloadWarning } from '../lib/lifetime.js';
import { Button } from './button.js';
import { Callout } from './callout.js';
import { CodeBlock } from './code-block.js';
import { Dialog } from './dialog.js';
import { useQuestion } from './question.js';

/** A value that the server shows only once. */
interface Secret {
  /** What kind of secret it is, such as "API key". */
  readonly label: string;
  /** The name of what it belongs to. */
  readonly owner: string;
  readonly value: string;
  readonly note: string;
}

const ShowSecret = createContext<(secret: Secret) => void>(() => undefined);

export const useShowSecret = (): ((secret: Secret) => void) => use(ShowSecret);

/** Shows secrets above every page, so that no navigation can take one away before it is copied. */
export function SecretProvider({ children }: { children: ReactNode }): ReactNode {
  const [secrets, setSecrets] = useState<readonly Secret[]>([]);
  const [first] = secrets;
  return (
    <ShowSecret value={(secret) => setSecrets((waiting) => [...waiting, secret])}>
      {children}
      {first && (
        <SecretDialog
          key={first.value}
          {...first}
          onClose={() => setSecrets((waiting) => waiting.slice(1))}
        />
      )}
    </ShowSecret>
  );
}

function SecretDialog(props: Secret & { onClose: () => void }): ReactNode {
  const { label, owner, value, note, onClose } = props;
  const { ask, dialog } = useQuestion();
  useUnloadWarning(() => true);
  const askFirst = async (): Promise<void> => {
    const choice = await ask({
      title: 'Have you copied it?',
      description: 'Once this is closed, it cannot be shown again.',
      decline: 'Go back',
      choices: { close: 'Close anyway' },
      destructive: true,
    });
    if (choice) onClose();
  };
  return (
    <Dialog title={`The ${label} of ${owner}`} onClose={() => void askFirst()}>
      <Callout tone="warning" title={`Copy this ${label} now`}>
        {note} It cannot be shown again.
      </Callout>
      <CodeBlock label={label} text={value} />
      <div className="dialog-actions">
        <Button variant="primary" onClick={onClose}>
          Done
        </Button>
      </div>
      {dialog}
    </Dialog>
  );
}
