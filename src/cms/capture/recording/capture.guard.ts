import { Injectable, type CanActivate, type ExecutionContext } from '@nestjs/common';
import { Reflector } from '@nestjs/core';
import type { Request, Response } from 'express';
import { hasSecretResponse } from '../../../idempotency/index.js';
import { anonymousOf, contextOf } from '../../platform/context/caller-context.js';
import { onSend } from '../../platform/http/response-hook.js';
import { Confidential } from '../../platform/http/route-marks.js';
import { Loopback } from '../replay/loopback.js';
import { ActiveRules } from '../rules/active-rules.js';
import { BodyStart } from './body-start.js';
import { CaptureQueue } from './capture-queue.js';
import { captureRowOf, type Recording } from './capture-row.js';

/** Signing in, and the captures themselves, which would otherwise be recorded as they are read. */
const NEVER_RECORDED = /^\/api\/(?:admin|v1)\/(?:auth|setup|request-captures)(?:\/|$)/i;

/**
 * Refuses the dry run of a route that can't be undone, and starts recording a request that a rule
 * picks. Middleware doesn't know the route, and an interceptor would miss later guards' refusals.
 */
@Injectable()
export class CaptureGuard implements CanActivate {
  constructor(
    private readonly rules: ActiveRules,
    private readonly queue: CaptureQueue,
    private readonly loopback: Loopback,
    private readonly reflector: Reflector,
  ) {}

  canActivate(host: ExecutionContext): true {
    const request = host.getArgByIndex<Request>(0);
    const context = contextOf(request) ?? anonymousOf(request);
    if (this.loopback.admits(request, host) || !context) return true;
    const { tenantId } = context;
    const retentionSeconds = this.rules.retentionOf(tenantId, request);
    if (retentionSeconds === 0 || NEVER_RECORDED.test(request.path)) return true;
    if (!this.queue.admits(tenantId)) return true;

    const recording: Recording = {
      tenantId,
      userId: context.kind === 'anonymous' ? null : context.userId,
      retentionSeconds,
      isSecretRoute: hasSecretResponse(host),
      isConfidential:
        this.reflector.get<true | undefined>(Confidential.KEY, host.getHandler()) ?? false,
      startedAt: performance.now(),
    };
    const response = host.getArgByIndex<Response>(1);
    const body = new BodyStart();
    onSend(response, (chunk, isLast) => {
      body.add(chunk);
      if (!isLast) return;
      const sent = { status: response.statusCode, headers: response.getHeaders(), body };
      this.queue.offer(tenantId, () => captureRowOf(recording, request, sent));
    });
    return true;
  }
}
