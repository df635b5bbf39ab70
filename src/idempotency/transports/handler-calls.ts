import { Injectable } from '@nestjs/common';
import type { Attempt, KeyUse } from '../core/attempt.js';
import { Engine } from '../core/engine.js';
import { idOf } from '../core/owner.js';
import { parametersOfValue } from '../core/parameters.js';
import { identify, type Arrival, type Policy } from '../core/policy.js';
import { refused } from '../core/result.js';
import type { Wait } from '../core/waiting-room.js';
import { Attempts } from './attempts.js';
import { IdempotencyException } from './idempotency.exception.js';
import { takeSnapshot } from './snapshot.js';

/** A call of a handler that takes a value: a mutation's arguments, or a message's payload. */
export interface HandlerCall extends Arrival {
  readonly request: KeyUse['request'];
  /** Keeps its key apart from that of any other handler. */
  readonly operation: string;
  readonly wait?: Wait;
}

/** What mutations and messages share on their way to the engine. */
@Injectable()
export class HandlerCalls {
  constructor(
    private readonly engine: Engine,
    private readonly attempts: Attempts,
  ) {}

  /** Undefined for a call without a key. Throws a refusal. */
  attemptOf(policy: Policy, call: HandlerCall): Attempt | undefined {
    const identity = identify(policy, call);
    if (!identity) return undefined;
    const { owner, key = '', refusal } = identity;
    const use = { id: idOf({ ...owner, operation: call.operation }, key), request: call.request };
    if (refusal) {
      this.engine.report(use, refused(refusal));
      throw new IdempotencyException(refusal);
    }
    // Through a snapshot, since a scalar or a deserializer may have made what JSON can't hold.
    const what = `${policy.name}: its input, unless compare() picks from it,`;
    const parameters =
      this.attempts.chosenParameters(policy, call) ??
      parametersOfValue(JSON.parse(takeSnapshot(call.subject, what)), what);
    return this.attempts.create(use, { ...parameters, headers: call.headers }, policy, call.wait);
  }
}
