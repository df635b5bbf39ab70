import { Injectable, type CanActivate, type ExecutionContext } from '@nestjs/common';
import { Reflector } from '@nestjs/core';
import type { Request, Response } from 'express';
import { IdempotencyAdminController, markingOf } from '../../../idempotency/internal.js';
import { anonymousOf, contextOf } from '../../platform/context/caller-context.js';
import { Confidential } from '../../platform/http/confidential.js';
import { Loopback } from '../replay/loopback.js';
import { ActiveRules } from '../rules/active-rules.js';
import { BodyStart } from './body-start.js';
import { CaptureQueue } from './capture-queue.js';
import { captureRowOf, type Recording } from './capture-row.js';
import type { RawAnswer } from './kept-answer.js';

/** Signing in, and the captures themselves, which would else be recorded as they are read. */
const NEVER_RECORDED = /^\/api\/(?:admin|v1)\/(?:auth|setup|request-captures)(?:\/|$)/i;

/**
 * Starts recording a request that a rule picks. It is a guard because there the tenant and the
 * route are known, and the refusals of later guards are still to come.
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
      isSecretRoute: answersWithSecrets(host),
      isConfidential:
        this.reflector.get<true | undefined>(Confidential.KEY, host.getHandler()) ?? false,
      startedAt: performance.now(),
    };
    onAnswer(host.getArgByIndex<Response>(1), (answer) =>
      this.queue.offer(tenantId, () => captureRowOf(recording, request, answer())),
    );
    return true;
  }
}

/** The routes of keys show the stored answers of other routes, confidential ones included. */
function answersWithSecrets(host: ExecutionContext): boolean {
  if (host.getClass() === IdempotencyAdminController) return true;
  return [host.getHandler(), host.getClass()].some((each) => markingOf(each)?.secret);
}

type Send = (...args: unknown[]) => unknown;

/** Calls back once the whole answer has been handed to the socket, whoever wrote it. */
function onAnswer(response: Response, callback: (answer: () => RawAnswer) => void): void {
  const body = new BodyStart();
  let hasEnded = false;
  for (const name of ['write', 'end'] as const) {
    const send = Reflect.get(response, name) as Send;
    Reflect.set(response, name, (...args: unknown[]): unknown => {
      const result = send.apply(response, args);
      // What lies beneath may have sent another answer in place of this one.
      if (hasEnded) return result;
      const [chunk] = args;
      if (typeof chunk === 'string' || chunk instanceof Uint8Array) body.add(chunk);
      hasEnded = name === 'end';
      if (hasEnded) {
        callback(() => ({ status: response.statusCode, headers: response.getHeaders(), body }));
      }
      return result;
    });
  }
}
