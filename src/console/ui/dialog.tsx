import './dialog.css';
import { Dialog as Base } from '@base-ui/react/dialog';
import { X } from 'lucide-react';
import {
  createContext,
  use,
  useEffect,
  useLayoutEffect,
  useRef,
  useState,
  type ReactNode,
} from 'react';
import { IconButton } from './button.js';

interface DialogProps {
  readonly title: string;
  readonly description?: ReactNode;
  /** A drawer or menu slides in from the side, and a click beside it closes it. */
  readonly kind?: 'modal' | 'wide' | 'alert' | 'drawer' | 'menu';
  readonly onClose: () => void;
  readonly children: ReactNode;
}

/** Gives false to keep the dialog open. */
type DismissListener = () => unknown;

const DismissListeners = createContext<Set<DismissListener> | undefined>(undefined);

/** Calls `listener` when the user closes the dialog that this component is in, if it is in one. */
export function useOnDismiss(listener: DismissListener): void {
  const listeners = use(DismissListeners);
  // Before the paint: an Escape may come as soon as there is something to lose.
  useLayoutEffect(() => {
    listeners?.add(listener);
    return () => void listeners?.delete(listener);
  }, [listeners, listener]);
}

const firstFocusIn = (popup: HTMLElement): HTMLElement =>
  popup.querySelector<HTMLElement>('[role=search] input') ?? popup.querySelector('input') ?? popup;

/** The focus returns to a dialog's opener, but that may have gone too, as a deleted row's has. */
function rescueFocus(): void {
  if (document.activeElement !== document.body) return;
  // Dialogs follow the page in the document, with the topmost last.
  const places = document.querySelectorAll<HTMLElement>('#main, .dialog');
  [...places].at(-1)?.focus({ preventScroll: true });
}

/** Open for as long as it is rendered. */
export function Dialog(props: DialogProps): ReactNode {
  const { title, description, kind = 'modal', onClose, children } = props;
  const popup = useRef<HTMLDivElement>(null);
  const [listeners] = useState(() => new Set<DismissListener>());
  useEffect(() => () => void requestAnimationFrame(rescueFocus), []);
  const dismiss = (): void => {
    if ([...listeners].every((listener) => listener() !== false)) onClose();
  };
  return (
    <Base.Root open onOpenChange={dismiss} disablePointerDismissal={/modal|wide|alert/.test(kind)}>
      <Base.Portal>
        <Base.Backdrop className="backdrop" forceRender />
        <Base.Popup
          ref={popup}
          className={`dialog dialog-${kind} stack`}
          role={kind === 'alert' ? 'alertdialog' : 'dialog'}
          initialFocus={() => popup.current && firstFocusIn(popup.current)}
        >
          <div className="dialog-header">
            <Base.Title>{title}</Base.Title>
            <IconButton label="Close" icon={X} onClick={dismiss} />
            {description && <Base.Description>{description}</Base.Description>}
          </div>
          <DismissListeners value={listeners}>{children}</DismissListeners>
        </Base.Popup>
      </Base.Portal>
    </Base.Root>
  );
}
