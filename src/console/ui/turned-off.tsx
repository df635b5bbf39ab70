import { PowerOff } from 'lucide-react';
import type { ReactNode } from 'react';
import { Card } from './page.js';
import { EmptyState } from './states.js';

/** In place of the page of a feature that `LYEVE_PLUGINS` leaves out. */
export function TurnedOff({ title, feature }: { title: string; feature: string }): ReactNode {
  return (
    <Card>
      <EmptyState icon={PowerOff} title={title}>
        To turn it on, add <code>{feature}</code> to <code>LYEVE_PLUGINS</code> and restart the
        server.
      </EmptyState>
    </Card>
  );
}
