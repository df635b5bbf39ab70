import { Plus, type LucideIcon } from 'lucide-react';
import { useEffect, useState, type ReactNode } from 'react';
import { tabStorage } from '../lib/storage.js';
import { hasSessionExpired } from '../session/tokens.js';
import { Button, IconButton } from './button.js';
import { Dialog } from './dialog.js';

const INTERRUPTED = 'interrupted-dialog';

interface DialogButtonProps {
  /** Names the button and its dialog. */
  readonly title: string;
  /** Makes it an icon button, for a table's row. Without one it is the page's "new" button. */
  readonly icon?: LucideIcon;
  readonly children: (close: () => void) => ReactNode;
}

export function DialogButton({ title, icon, children }: DialogButtonProps): ReactNode {
  const [open, setOpen] = useOpenAcrossSignIn(title);
  const close = (): void => setOpen(false);
  const opener = { 'aria-haspopup': 'dialog', onClick: () => setOpen(true) } as const;
  return (
    <>
      {icon ? (
        <IconButton label={title} icon={icon} {...opener} />
      ) : (
        <Button variant="primary" icon={Plus} {...opener}>
          {title}
        </Button>
      )}
      {open && (
        <Dialog title={title} onClose={close}>
          {children(close)}
        </Dialog>
      )}
    </>
  );
}

/** A dialog that the end of a session took away comes back after the sign-in. */
function useOpenAcrossSignIn(title: string): [boolean, (open: boolean) => void] {
  const [open, setOpen] = useState(() => tabStorage.read(INTERRUPTED) === title);
  useEffect(() => {
    if (!open) return;
    tabStorage.remove(INTERRUPTED);
    return () => {
      if (hasSessionExpired()) tabStorage.write(INTERRUPTED, title);
    };
  }, [open, title]);
  return [open, setOpen];
}
