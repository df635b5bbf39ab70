import type { CanActivate, Type } from '@nestjs/common';
// eslint-disable-next-line @typescript-eslint/ban-ts-comment -- it is meant for the declaration file
/** @ts-ignore Express's types are an optional peer, and a host on Fastify must still type-check. */
import type { Request as ExpressRequest } from 'express';
import type { Caller } from '../ports/model.js';
import type { ReceiptLedger } from '../ledger/receipt-ledger.js';
import type { RouteDefaults } from './idempotent-options.js';
import type { IdempotencySettings, LiveSettings } from './settings.js';

export type DefaultRequest = ExpressRequest;

/** An admin cleared a key, resumed or cancelled work, or retried or deleted dead messages. */
export interface IdempotencyAuditEvent<Request = DefaultRequest> {
  readonly action:
    | 'idempotency.delete'
    | 'workflow.resume'
    | 'workflow.cancel'
    | 'message.retry'
    | 'message.delete';
  /** The admin. */
  readonly caller: Caller;
  /** Empty for messages. */
  readonly key: string;
  /** Whose work it is; for a key, set when only this user's was cleared. */
  readonly userId?: string;
  /** What was resumed or cancelled. */
  readonly work?: { readonly id: string; readonly name: string };
  /** What was retried or deleted. A whole topic comes in several calls, of up to 200 each. */
  readonly messages?: readonly {
    readonly id: string;
    readonly topic: string;
    readonly payload: unknown;
  }[];
  readonly request: Request;
}

/**
 * What `IdempotencyModule.forRoot` takes, and the factory of `forRootAsync` returns.
 * On Fastify, `Request` is `FastifyRequest`.
 */
export interface IdempotencyOptions<Request = DefaultRequest>
  extends IdempotencySettings, RouteDefaults<Request> {
  /**
   * Whose request this is, after the guards have run; without a caller a key is ignored.
   * By default `request.user`'s `id`, `sub` or `userId`, in its `tenantId`, `tenant_id` or `default`.
   */
  caller?(request: Request): Caller | undefined;
  /** Who may use the admin routes. By default `admin` or `super_admin` in the user's `roles` or `role`. */
  isAdmin?(request: Request): boolean | Promise<boolean>;
  /** Guards that sign a caller in on the admin routes, for hosts whose own guard isn't global. */
  adminGuards?: readonly (Type<CanActivate> | CanActivate)[];
  /** Where the admin routes are, below any global prefix; `false` for none. Default `api/admin/idempotency`. */
  adminPath?: string | false;
  /** Whether this admin may see an answer that was given to `owner`. By default, yes. */
  mayReadAnswer?(request: Request, owner: Caller): boolean | Promise<boolean>;
  /**
   * Gives the body to replay over HTTP in place of the stored one, for a caller who may since have
   * lost the right to read some of it. A compressed body is passed as it was stored.
   */
  redactReplay?(request: Request, body: Buffer): Buffer | Promise<Buffer>;
  /** Records an admin's action. With `receipts`, it runs in that action's transaction. */
  audit?(event: IdempotencyAuditEvent<Request>): void | Promise<void>;
  /** Values that win over all others. It is called for each request, so return them from memory. */
  liveSettings?(): LiveSettings;
  /** The host's ledger, with which a write commits at most once through any crash. */
  receipts?: ReceiptLedger;
}

/** The injection token of the options once they are checked; empty for the bare import. */
export const IDEMPOTENCY_OPTIONS = Symbol('IdempotencyOptions');
