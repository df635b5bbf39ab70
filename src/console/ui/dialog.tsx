import './dialog.css';
import { Dialog as Base } from '@base-ui/react/dialog';
import { X } from 'lucide-react';
import { useRef, type ReactNode } from 'react';
import { IconButton } from './button.js';

interface DialogProps {
  readonly title: string;
  readonly description?: ReactNode;
  /** A drawer or menu slides in from the side, and a click beside it closes it. */
  readonly kind?: 'modal' | 'alert' | 'drawer' | 'menu';
  readonly onClose: () => void;
  readonly children: ReactNode;
}

/** Open for as long as it is rendered. */
export function Dialog(props: DialogProps): ReactNode {
  const { title, description, kind = 'modal', onClose, children } = props;
  const popup = useRef<HTMLDivElement>(null);
  return (
    <Base.Root open onOpenChange={onClose} disablePointerDismissal={/modal|alert/.test(kind)}>
      <Base.Portal>
        <Base.Backdrop className="backdrop" forceRender />
        <Base.Popup
          ref={popup}
          className={`dialog dialog-${kind} stack`}
          role={kind === 'alert' ? 'alertdialog' : 'dialog'}
          initialFocus={() => popup.current?.querySelector('input') ?? popup.current}
        >
          <div className="dialog-header">
            <Base.Title>{title}</Base.Title>
            <IconButton label="Close" icon={X} onClick={onClose} />
            {description && <Base.Description>{description}</Base.Description>}
          </div>
          {children}
        </Base.Popup>
      </Base.Portal>
    </Base.Root>
  );
}
