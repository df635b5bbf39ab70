import { LockKeyhole, LogOut, Monitor, Moon, Sun } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { NavLink, useNavigate } from 'react-router';
import { OwnPasswordForm } from '../features/auth/own-password-form.js';
import { hasDrafts } from '../forms/drafts.js';
import { roleLabel } from '../session/roles.js';
import { signOut } from '../session/sign-out.js';
import { useWorkspace } from '../session/workspace.js';
import { IconButton } from '../ui/button.js';
import { DialogButton } from '../ui/dialog-button.js';
import { useQuestion } from '../ui/question.js';
import { PAGES, SECTIONS, useMayOpen } from './pages.js';
import { PATHS } from './paths.js';
import { applyTheme, savedTheme } from './theme.js';

export function Sidebar({ onNavigate }: { onNavigate?: () => void }): ReactNode {
  const links = PAGES.filter(useMayOpen()).flatMap(({ path, link }) =>
    link ? { path, ...link } : [],
  );
  const sections = SECTIONS.filter((name) => links.some(({ section }) => section === name));
  return (
    <div className="sidebar">
      <TenantSwitcher />
      <nav aria-label="Main">
        {sections.map((name) => (
          <div key={name} role="group" aria-label={name || undefined}>
            {name && <p aria-hidden>{name}</p>}
            {links
              .filter(({ section }) => section === name)
              .map(({ path, label, icon: Icon }) => (
                <NavLink key={path} to={path} onClick={onNavigate}>
                  <Icon />
                  {label}
                </NavLink>
              ))}
          </div>
        ))}
      </nav>
      <Account />
    </div>
  );
}

const asRead = (name: string): string => name.trim().replace(/\s+/g, ' ').toLowerCase();

function TenantSwitcher(): ReactNode {
  const { tenants, tenantId, switchTenant } = useWorkspace();
  const navigate = useNavigate();
  if (tenants.length === 0) return null;

  const names = tenants.map(({ name }) => asRead(name));
  const isAmbiguous = (name: string): boolean =>
    !asRead(name) || names.indexOf(asRead(name)) !== names.lastIndexOf(asRead(name));

  const choose = (id: string): void => {
    // A page about one entry, type or key means nothing in another tenant.
    const list = Object.values(PATHS).find((path) => location.pathname.startsWith(path));
    void navigate(list ?? '/', { replace: true });
    switchTenant(id);
  };
  return (
    <select
      className="input"
      aria-label="Tenant"
      value={tenantId}
      onChange={({ target }) => choose(target.value)}
    >
      {tenants.map(({ id, name, slug }) => (
        <option key={id} value={id}>
          {isAmbiguous(name) ? `${slug} · ${name}` : name}
        </option>
      ))}
    </select>
  );
}

const THEME_STEPS = {
  system: { icon: Monitor, next: 'light' },
  light: { icon: Sun, next: 'dark' },
  dark: { icon: Moon, next: 'system' },
} as const;

function Account(): ReactNode {
  const { user } = useWorkspace();
  const [theme, setTheme] = useState(savedTheme);
  const { icon, next } = THEME_STEPS[theme];
  const navigate = useNavigate();
  const { ask, dialog } = useQuestion();
  const leave = async (): Promise<void> => {
    const question = {
      title: 'Sign out with unsaved changes?',
      description: 'This tab holds input that has not been saved. Signing out discards it.',
      decline: 'Stay signed in',
      choices: { leave: 'Discard and sign out' },
      destructive: true,
    };
    if (hasDrafts() && !(await ask(question))) return;
    // Whoever signs in next starts on their own first page.
    void navigate('/');
    signOut();
  };
  const changeTheme = (): void => {
    applyTheme(next);
    setTheme(next);
  };
  return (
    <div className="account">
      <span className="truncate" title={user.email}>
        {user.email}
      </span>
      <span className="muted">{roleLabel(user)}</span>
      <DialogButton title="Your account" icon={LockKeyhole}>
        {(close) => <OwnPasswordForm onClose={close} />}
      </DialogButton>
      <IconButton label={`Theme: ${theme}. Switch to ${next}`} icon={icon} onClick={changeTheme} />
      <IconButton label="Sign out" icon={LogOut} onClick={() => void leave()} />
      {dialog}
    </div>
  );
}
