import type { ReactNode } from 'react';
import { Badge } from '../../ui/badge.js';
import type { Webhook } from './model.js';

const BADGES = {
  idle: <Badge>No deliveries</Badge>,
  healthy: <Badge tone="success">Healthy</Badge>,
  failing: <Badge tone="danger">Failing</Badge>,
};

export function HealthBadge({ webhook }: { webhook: Webhook }): ReactNode {
  return webhook.enabled ? BADGES[webhook.health.status] : <Badge tone="warning">Disabled</Badge>;
}
