import { validate as isUuid } from 'uuid';
import type { CallerContext } from '../platform/context/caller-context.js';
import { hasRole } from '../platform/context/roles.js';
import { ValidationFailed } from '../platform/errors/validation-failed.js';
import {
  isCalendarDate,
  toUtc,
  whyNotATime,
  withPlusRestored,
} from '../platform/validation/dates.js';
import type { AuditQueryDto } from './audit.dto.js';

/** Changes to the whole install are kept in one tenant's log, but are for super admins only. */
const INSTALL_RESOURCES = ['tenant', 'config'];

export interface AuditFilter {
  /** The types of resource whose rows the caller may not see. */
  readonly hiddenResources: readonly string[];
  /** An action, or the word that several begin with. */
  readonly action?: string;
  readonly userId?: string;
  readonly resourceId?: string;
  /** Both are included, and spelled as `created_at` is. */
  readonly from?: string;
  readonly to?: string;
}

export function readFilter(context: CallerContext, query: AuditQueryDto): AuditFilter {
  const from = readTime('from', given(query.from), '00:00:00.000Z');
  const to = readTime('to', given(query.to), '23:59:59.999Z');
  if (from && to && from > to) {
    throw ValidationFailed.of('to', 'invalid_value', 'to must not be earlier than from');
  }
  return {
    hiddenResources: hasRole(context, 'super_admin') ? [] : INSTALL_RESOURCES,
    action: given(query.action)
      ?.toLowerCase()
      .replace(/\.\*?$/, ''),
    userId: given(query.user_id)?.toLowerCase(),
    resourceId: given(query.resource_id),
    from,
    to,
  };
}

/** A resource's id as it was typed and, for a UUID, as this server spells those. */
export function spellingsOf(id: string): string[] {
  return isUuid(id) ? [...new Set([id, id.toLowerCase()])] : [id];
}

export function selectsAction({ action, hiddenResources }: AuditFilter, name: string): boolean {
  const isUnder = (prefix: string): boolean => `${name}.`.startsWith(`${prefix}.`);
  return (action === undefined || isUnder(action)) && !hiddenResources.some(isUnder);
}

function given(text = ''): string | undefined {
  return text.trim() || undefined;
}

function readTime(field: string, text: string | undefined, timeOfDay: string): string | undefined {
  if (text === undefined) return undefined;
  if (isCalendarDate(text)) return `${text}T${timeOfDay}`;
  const time = toUtc(withPlusRestored(text));
  if (time) return new Date(time).toISOString();
  throw ValidationFailed.of(field, 'invalid_value', `${field} ${whyNotATime(text)}`);
}
