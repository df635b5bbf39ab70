import {
  Blocks,
  Building2,
  FileText,
  Images,
  KeyRound,
  Languages,
  Puzzle,
  Radar,
  Repeat2,
  ScrollText,
  Settings,
  ShieldCheck,
  Users,
  Webhook,
  Workflow,
  Zap,
  type LucideIcon,
} from 'lucide-react';
import { lazy, type ComponentType } from 'react';
import type { Role } from '../api/types.js';
import { MEDIA, useRightsByType } from '../session/rights.js';
import { useWorkspace } from '../session/workspace.js';
import { PATHS } from './paths.js';

/** The navigation's groups, from the top. The last has no heading. */
export const SECTIONS = ['Content', 'Delivery', 'Access', 'Insight › Observability', ''] as const;

export interface PageRoute {
  readonly path: string;
  /** The least role that may use it. Without one, the access rules decide. */
  readonly role?: Role;
  /** The type whose entries, or files, the user must be allowed to read. */
  readonly reads?: string;
  readonly Component: ComponentType;
  /** Its place in the navigation, if it has one. */
  readonly link?: {
    readonly section: (typeof SECTIONS)[number];
    readonly label: string;
    readonly icon: LucideIcon;
  };
}

export function useMayOpen(): (page: PageRoute) => boolean {
  const { can } = useWorkspace();
  const rightsOn = useRightsByType();
  return ({ role, reads }) => (!role || can(role)) && (!reads || rightsOn(reads).may('read'));
}

/** Every page behind the sign-in. Each is loaded when it is first opened. */
export const PAGES: readonly PageRoute[] = [
  {
    path: PATHS.entries,
    link: { section: 'Content', label: 'Entries', icon: FileText },
    Component: lazy(() => import('../features/entries/entries-page.js')),
  },
  {
    path: `${PATHS.entries}/:type`,
    Component: lazy(() => import('../features/entries/entry-list-page.js')),
  },
  {
    path: `${PATHS.entries}/:type/new`,
    Component: lazy(() => import('../features/entries/new-entry-page.js')),
  },
  {
    path: `${PATHS.entries}/:type/import`,
    Component: lazy(() => import('../features/spreadsheets/import-page.js')),
  },
  {
    path: `${PATHS.entries}/:type/:id`,
    Component: lazy(() => import('../features/entries/entry-page.js')),
  },
  {
    path: PATHS.media,
    reads: MEDIA,
    link: { section: 'Content', label: 'Media', icon: Images },
    Component: lazy(() => import('../features/media/media-page.js')),
  },
  {
    path: PATHS.contentTypes,
    role: 'admin',
    link: { section: 'Content', label: 'Content types', icon: Blocks },
    Component: lazy(() => import('../features/content-types/content-types-page.js')),
  },
  {
    path: `${PATHS.contentTypes}/new`,
    role: 'admin',
    Component: lazy(() => import('../features/content-types/new-type-page.js')),
  },
  {
    path: `${PATHS.contentTypes}/:type/edit`,
    role: 'admin',
    Component: lazy(() => import('../features/content-types/edit-type-page.js')),
  },
  {
    path: PATHS.components,
    role: 'admin',
    link: { section: 'Content', label: 'Components', icon: Puzzle },
    Component: lazy(() => import('../features/content-types/components-page.js')),
  },
  {
    path: `${PATHS.components}/new`,
    role: 'admin',
    Component: lazy(() => import('../features/content-types/component-page.js')),
  },
  {
    path: `${PATHS.components}/:component/edit`,
    role: 'admin',
    Component: lazy(() => import('../features/content-types/component-page.js')),
  },
  {
    path: PATHS.locales,
    role: 'admin',
    link: { section: 'Content', label: 'Locales', icon: Languages },
    Component: lazy(() => import('../features/locales/locales-page.js')),
  },
  {
    path: PATHS.webhooks,
    role: 'admin',
    link: { section: 'Delivery', label: 'Webhooks', icon: Webhook },
    Component: lazy(() => import('../features/webhooks/webhooks-page.js')),
  },
  {
    path: `${PATHS.webhooks}/:id`,
    role: 'admin',
    Component: lazy(() => import('../features/webhooks/webhook-page.js')),
  },
  {
    path: PATHS.users,
    role: 'admin',
    link: { section: 'Access', label: 'Users', icon: Users },
    Component: lazy(() => import('../features/users/users-page.js')),
  },
  {
    path: PATHS.roles,
    role: 'admin',
    link: { section: 'Access', label: 'Roles', icon: ShieldCheck },
    Component: lazy(() => import('../features/roles/roles-page.js')),
  },
  {
    path: PATHS.apiKeys,
    role: 'admin',
    link: { section: 'Access', label: 'API keys', icon: KeyRound },
    Component: lazy(() => import('../features/api-keys/api-keys-page.js')),
  },
  {
    path: PATHS.tenants,
    role: 'super_admin',
    link: { section: 'Access', label: 'Tenants', icon: Building2 },
    Component: lazy(() => import('../features/tenants/tenants-page.js')),
  },
  {
    path: PATHS.idempotency,
    role: 'admin',
    link: { section: 'Insight › Observability', label: 'Idempotency', icon: Repeat2 },
    Component: lazy(() => import('../features/idempotency/idempotency-page.js')),
  },
  {
    path: PATHS.operations,
    role: 'admin',
    link: { section: 'Insight › Observability', label: 'Operations', icon: Workflow },
    Component: lazy(() => import('../features/operations/operations-page.js')),
  },
  {
    path: PATHS.cache,
    role: 'admin',
    link: { section: 'Insight › Observability', label: 'Cache', icon: Zap },
    Component: lazy(() => import('../features/cache/cache-page.js')),
  },
  {
    path: PATHS.captures,
    role: 'admin',
    link: { section: 'Insight › Observability', label: 'Request capture', icon: Radar },
    Component: lazy(() => import('../features/captures/captures-page.js')),
  },
  {
    path: `${PATHS.captures}/:id`,
    role: 'admin',
    Component: lazy(() => import('../features/captures/capture-page.js')),
  },
  {
    path: PATHS.auditLog,
    role: 'admin',
    link: { section: 'Insight › Observability', label: 'Audit log', icon: ScrollText },
    Component: lazy(() => import('../features/audit/audit-log-page.js')),
  },
  {
    path: PATHS.settings,
    role: 'super_admin',
    link: { section: '', label: 'Settings', icon: Settings },
    Component: lazy(() => import('../features/settings/settings-page.js')),
  },
];
