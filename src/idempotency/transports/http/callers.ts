import { Inject, Injectable } from '@nestjs/common';
import type { Request } from 'express';
import { Activity } from '../../nest/activity.js';
import type { Caller } from '../../ports/model.js';
import { IDEMPOTENCY_OPTIONS } from '../../nest/idempotency.module-definition.js';
import type { IdempotencyOptions } from '../../settings/idempotency.options.js';

type Members = Partial<Record<string, unknown>>;

const ADMIN_ROLES: readonly unknown[] = ['admin', 'super_admin'];

/** Says who sent a request, by the host's options or else by `request.user`. */
@Injectable()
export class Callers {
  private warned = false;

  constructor(
    @Inject(IDEMPOTENCY_OPTIONS) private readonly options: IdempotencyOptions,
    private readonly activity: Activity,
  ) {}

  of(request: Request): Caller | undefined {
    if (!this.options.caller) return this.fromUser(userOf(request));
    const caller = this.options.caller(request);
    if (!caller) return undefined;
    const tenantId = idText(caller.tenantId);
    const userId = idText(caller.userId);
    // Going on without either would put different people's keys in one scope.
    if (tenantId === undefined || userId === undefined) {
      throw new TypeError(
        "IdempotencyModule's caller() must return { tenantId, userId } or undefined, not a promise",
      );
    }
    return { tenantId, userId };
  }

  async isAdmin(request: Request): Promise<boolean> {
    if (this.options.isAdmin) return this.options.isAdmin(request);
    const user = userOf(request);
    return [user?.roles, user?.role].flat().some((role) => ADMIN_ROLES.includes(role));
  }

  private fromUser(user: Members | undefined): Caller | undefined {
    if (!user) return undefined;
    const userId = idText(user.id) ?? idText(user.sub) ?? idText(user.userId);
    if (userId !== undefined) {
      return { tenantId: idText(user.tenantId) ?? idText(user.tenant_id) ?? 'default', userId };
    }
    if (!this.warned) {
      this.warned = true;
      this.activity.warn(
        'Idempotency keys are ignored for a request.user without id, sub or userId. ' +
          'Give IdempotencyModule.forRoot() a caller(request) that says who it is.',
      );
    }
    return undefined;
  }
}

function userOf(request: Request): Members | undefined {
  return (request as { user?: Members }).user;
}

/** Ids come as text, as numbers, and as objects that print themselves, such as MongoDB's. */
function idText(id: unknown): string | undefined {
  if (typeof id === 'string') return id === '' ? undefined : id;
  if (typeof id === 'number' || typeof id === 'bigint') return String(id);
  if (typeof id !== 'object' || id === null) return undefined;
  if (Buffer.isBuffer(id)) return id.toString('hex');
  const text = (id as { toString?: () => string }).toString?.();
  return text?.startsWith('[object ') ? undefined : idText(text);
}
