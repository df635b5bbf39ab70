import './toasts.css';
import { Toast } from '@base-ui/react/toast';
import { CircleAlert, CircleCheck, TriangleAlert, X } from 'lucide-react';
import type { ReactNode } from 'react';

const manager = Toast.createToastManager();

const ICONS: Partial<Record<string, ReactNode>> = {
  success: <CircleCheck />,
  warning: <TriangleAlert />,
  error: <CircleAlert />,
};

/** Tells of an outcome in passing. A warning or an error stays until it is dismissed. */
export function notify(
  title: string,
  type: 'success' | 'warning' | 'error' = 'success',
  retry?: () => void,
): void {
  const onClick = (): void => {
    manager.close(id);
    retry?.();
  };
  const actionProps = retry && { children: 'Try again', onClick };
  const id = manager.add({ title, type, actionProps, timeout: type === 'success' ? 4000 : 0 });
}

export function Toasts(): ReactNode {
  return (
    <Toast.Provider toastManager={manager}>
      <Toast.Portal>
        <Toast.Viewport className="toasts">
          <ToastList />
        </Toast.Viewport>
      </Toast.Portal>
    </Toast.Provider>
  );
}

function ToastList(): ReactNode {
  return Toast.useToastManager().toasts.map((toast) => (
    <Toast.Root key={toast.id} toast={toast} className="toast">
      {ICONS[toast.type ?? '']}
      <Toast.Title render={<p />} />
      <Toast.Action className="button button-secondary" />
      <Toast.Close
        className="button button-ghost button-icon"
        aria-label="Dismiss"
        aria-hidden={false}
      >
        <X />
      </Toast.Close>
    </Toast.Root>
  ));
}
