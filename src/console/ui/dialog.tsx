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
  /** Places the focus once it has closed. By default the focus returns to its opener. */
  readonly finalFocus?: () => void;
  readonly onClose: () => void;
  readonly children: ReactNode;
}

interface DialogState {
  /** The controls whose requests are running. The dialog can't be closed until there is none. */
  readonly holders: Set<object>;
  /** Takes over what Escape, Close and a click beside the dialog do. */
  readonly dismissHandlers: Set<() => void>;
}

const DialogContext = createContext<DialogState | undefined>(undefined);

/** Keeps the dialog around this component open, if there is one, for as long as `held`. */
export function useHoldDialog(held: boolean): void {
  const holders = use(DialogContext)?.holders;
  useLayoutEffect(() => {
    const holder = {};
    if (held) holders?.add(holder);
    return () => void holders?.delete(holder);
  }, [holders, held]);
}

/** Calls `handler` instead of closing the dialog around this component, if there is one. */
export function useOnDismiss(handler: () => void): void {
  const handlers = use(DialogContext)?.dismissHandlers;
  // A layout effect, since Escape may be pressed as soon as there is something to lose.
  useLayoutEffect(() => {
    handlers?.add(handler);
    return () => void handlers?.delete(handler);
  }, [handlers, handler]);
}

/** In a group of radio buttons the focus starts on the chosen one, so that Space changes nothing. */
const firstFocusIn = (popup: HTMLElement): HTMLElement =>
  popup.querySelector<HTMLElement>('[role=search] input') ??
  popup.querySelector<HTMLElement>('input:not([type=radio]), input:checked, textarea') ??
  popup.querySelector('input') ??
  popup;

/** The focus returns to a dialog's opener, but that may have gone too, as a deleted row's has. */
function rescueFocus(): void {
  if (document.activeElement !== document.body) return;
  // Dialogs follow the page in the document, with the topmost last.
  const places = document.querySelectorAll<HTMLElement>('#main, .dialog');
  [...places].at(-1)?.focus({ preventScroll: true });
}

/** Open for as long as it is rendered. */
export function Dialog(props: DialogProps): ReactNode {
  const { title, description, kind = 'modal', finalFocus, onClose, children } = props;
  const popup = useRef<HTMLDivElement>(null);
  const [state] = useState<DialogState>({ holders: new Set(), dismissHandlers: new Set() });
  useEffect(() => () => void requestAnimationFrame(rescueFocus), []);
  const dismiss = (): void => {
    const [handler = onClose] = state.dismissHandlers;
    if (state.holders.size === 0) handler();
  };
  return (
    <Base.Root open onOpenChange={dismiss} disablePointerDismissal={/modal|wide|alert/.test(kind)}>
      <Base.Portal>
        <Base.Backdrop className="backdrop" forceRender />
        <Base.Popup
          ref={popup}
          className={`dialog dialog-${kind} stack`}
          role={kind === 'alert' ? 'alertdialog' : 'dialog'}
          finalFocus={finalFocus}
          initialFocus={() => popup.current && firstFocusIn(popup.current)}
        >
          <div className="dialog-header">
            <Base.Title>{title}</Base.Title>
            <IconButton label="Close" icon={X} onClick={dismiss} />
            {description && <Base.Description>{description}</Base.Description>}
          </div>
          <DialogContext value={state}>{children}</DialogContext>
        </Base.Popup>
      </Base.Portal>
    </Base.Root>
  );
}
