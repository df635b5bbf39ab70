import { Compass, Lock, TriangleAlert } from 'lucide-react';
import { Component, type ReactNode } from 'react';
import { Button, LinkButton } from '../ui/button.js';
import { Card, Page } from '../ui/page.js';
import { EmptyState } from '../ui/states.js';

const goHome = <LinkButton to="/">Go to the start page</LinkButton>;

export function NotFoundPage(): ReactNode {
  return (
    <Page title="Not found">
      <Card>
        <EmptyState icon={Compass} title="There is nothing at this address" action={goHome}>
          It may have been deleted, or belong to another tenant.
        </EmptyState>
      </Card>
    </Page>
  );
}

export function ForbiddenPage(): ReactNode {
  return (
    <Page title="No access">
      <Card>
        <EmptyState icon={Lock} title="Your role does not include this page" action={goHome}>
          An admin can change your role.
        </EmptyState>
      </Card>
    </Page>
  );
}

/** Catches a page that fails to render, or whose code has gone because the server was upgraded. */
export class CrashBoundary extends Component<{ children: ReactNode }, { crashed: boolean }> {
  override state = { crashed: false };

  static getDerivedStateFromError(): { crashed: boolean } {
    return { crashed: true };
  }

  override render(): ReactNode {
    if (!this.state.crashed) return this.props.children;
    const reload = <Button onClick={() => location.reload()}>Reload</Button>;
    return (
      <EmptyState icon={TriangleAlert} title="This page could not be shown" action={reload}>
        The connection may be down, or the console may have been updated. Unsaved changes are kept.
      </EmptyState>
    );
  }
}
