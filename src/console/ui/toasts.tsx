import './toasts.css';
import { Toast } from '@base-ui/react/toast';
import { CircleAlert, CircleCheck, X } from 'lucide-react';
import type { ReactNode } from 'react';

const manager = Toast.createToastManager();

/** Tells of an outcome in passing. An error stays until it is dismissed. */
export function notify(title: string, type: 'success' | 'error' = 'success'): void {
  manager.add({ title, type, timeout: type === 'error' ? 0 : 4000 });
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
      {toast.type === 'error' ? <CircleAlert /> : <CircleCheck />}
      <Toast.Title render={<p />} />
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
