import './shell.css';
import { Menu } from 'lucide-react';
import { Suspense, useEffect, useRef, useState, type ReactNode } from 'react';
import { Outlet, useLocation, useNavigationType, NavigationType } from 'react-router';
import { useWorkspace } from '../session/workspace.js';
import { Brand } from '../ui/brand.js';
import { IconButton } from '../ui/button.js';
import { Dialog } from '../ui/dialog.js';
import { Loading } from '../ui/states.js';
import { CrashBoundary } from './dead-ends.js';
import { Sidebar } from './sidebar.js';
import { useFocusKept } from './use-focus-kept.js';

export function Shell(): ReactNode {
  const { tenantId } = useWorkspace();
  const { pathname } = useLocation();
  const followedLink = useNavigationType() === NavigationType.Push;
  const [menuOpen, setMenuOpen] = useState(false);
  const main = useRef<HTMLElement>(null);
  const shownPath = useRef(pathname);
  useFocusKept(main);

  useEffect(() => {
    if (shownPath.current !== pathname && followedLink) {
      main.current?.focus({ preventScroll: true });
      scrollTo(0, 0);
    }
    shownPath.current = pathname;
  }, [pathname, followedLink]);

  const closeMenu = (): void => setMenuOpen(false);
  return (
    <div className="shell">
      <header className="shell-side">
        <a className="skip-link button button-secondary" href="#main">
          Skip to content
        </a>
        <div className="shell-top">
          <Brand />
          <IconButton label="Open the menu" icon={Menu} onClick={() => setMenuOpen(true)} />
        </div>
        <Sidebar />
      </header>
      {menuOpen && (
        <Dialog kind="menu" title="Menu" onClose={closeMenu}>
          <Sidebar onNavigate={closeMenu} />
        </Dialog>
      )}
      <main id="main" ref={main} tabIndex={-1}>
        <CrashBoundary key={tenantId + pathname}>
          <Suspense
            fallback={
              <div className="page">
                <Loading />
              </div>
            }
          >
            <Outlet />
          </Suspense>
        </CrashBoundary>
      </main>
    </div>
  );
}
