import { Plus, type LucideIcon } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { Button, IconButton } from './button.js';
import { Dialog } from './dialog.js';

interface DialogButtonProps {
  /** Names the button and its dialog. */
  readonly title: string;
  /** Makes it an icon button, for a table's row. Without one it is the page's "new" button. */
  readonly icon?: LucideIcon;
  readonly children: (close: () => void) => ReactNode;
}

export function DialogButton({ title, icon, children }: DialogButtonProps): ReactNode {
  const [open, setOpen] = useState(false);
  const close = (): void => setOpen(false);
  return (
    <>
      {icon ? (
        <IconButton label={title} icon={icon} onClick={() => setOpen(true)} />
      ) : (
        <Button variant="primary" icon={Plus} onClick={() => setOpen(true)}>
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
