import { Injectable, type CallHandler, type ExecutionContext } from '@nestjs/common';
import { catchError, defer, lastValueFrom, mergeAll, toArray, type Observable } from 'rxjs';
import { Reporter } from '../../core/events.js';
import { NOBODY } from '../../core/owner.js';
import type { Policy, Selector } from '../../core/policy.js';
import { isTemporary, type RefusalCode } from '../../core/refusal.js';
import type { Wait } from '../../core/waiting-room.js';
import { Attempts, putKeyInForce } from '../attempts.js';
import { IdempotencyException, mayStillBeRunning } from '../idempotency.exception.js';
import { restoreSnapshot, takeSnapshot } from '../snapshot.js';
import { ValueRunner } from '../value-runner.js';
import { endpointOf, expectsReply, heartbeatOf, isGrpcMetadata } from './rpc-context.js';

interface NestMicroservices {
  RpcException: new (error: object) => Error;
}

/** In a variable, so that the compiler doesn't look for this optional peer. */
const NEST_MICROSERVICES = '@nestjs/microservices';

/** kafkajs skips a heartbeat that comes sooner than its consumer's `heartbeatInterval`. */
const HEARTBEAT_MS = 500;

const GRPC_INVALID_ARGUMENT = 3;
const GRPC_STATUSES: Partial<Record<RefusalCode, number>> = {
  in_progress: 10, // ABORTED
  store_unavailable: 14, // UNAVAILABLE
};

/** Message and event handlers. A repeat gets every value that the handler emitted. */
@Injectable()
export class RpcTransport {
  constructor(
    private readonly attempts: Attempts,
    private readonly runner: ValueRunner,
    private readonly reporter: Reporter,
  ) {}

  /** `policy` is absent for a handler without the decorator, in which a `run` may be refused. */
  serve(execution: ExecutionContext, next: CallHandler, policy?: Policy): Observable<unknown> {
    const context = execution.getArgByIndex<unknown>(1);
    if (!policy && !isGrpcMetadata(context)) return next.handle();
    const values = policy
      ? defer(() => this.handle(execution, next, policy)).pipe(mergeAll())
      : next.handle();
    return values.pipe(
      catchError(async (error: unknown) => {
        if (!(error instanceof IdempotencyException)) throw error;
        if (policy && !expectsReply(execution.getHandler(), context)) {
          const { path } = endpointOf(execution.getHandler(), context);
          const event = `an event of ${JSON.stringify(path)}`;
          this.reporter.error(`${policy.name} did not handle ${event}: ${error.message}`);
          // A broker would deliver it again for ever, and Kafka would hold up its partition.
          if (!isTemporary(error.code)) return undefined;
        }
        throw await asRpcException(error, context);
      }),
    );
  }

  private async handle(
    execution: ExecutionContext,
    next: CallHandler,
    policy: Policy,
  ): Promise<Observable<unknown> | unknown[]> {
    const [payload, context] = execution.getArgs<unknown[]>();
    const request = endpointOf(execution.getHandler(), context);
    const isEvent = request.method === 'EVENT';
    let hasLeftGroup = false;
    // An event has nobody to tell to try again, so it waits for as long as it takes.
    const wait: Wait = { ms: Infinity, persistent: true, isGone: () => hasLeftGroup };
    const attempt = this.attempts.ofHandlerCall(payload === null ? forTombstone(policy) : policy, {
      subject: payload,
      context,
      caller: NOBODY,
      sentKey: { kind: 'none' },
      request,
      // A message has one handler, but each of an event's handlers must run.
      operation: `${request.method} ${request.path}${isEvent ? ` ${policy.name}` : ''}`,
      wait: expectsReply(execution.getHandler(), context) ? undefined : wait,
    });
    const run = (): Promise<unknown[]> => lastValueFrom(next.handle().pipe(toArray()));
    if (!attempt) {
      const steps = this.attempts.ofStepsWithoutKey(policy, request, () => NOBODY);
      return this.runner.runWithoutKey(policy.name, steps, run);
    }

    putKeyInForce(Object(context) as object, attempt.id.key);
    const heartbeat = heartbeatOf(context);
    const beat = (): void => void heartbeat?.().catch(() => (hasLeftGroup = true));
    const timer = heartbeat && setInterval(beat, HEARTBEAT_MS);
    try {
      const result = await this.runner.run<unknown[]>(attempt, {
        run,
        encode: (values) =>
          takeSnapshot(isEvent ? [{}] : values.map(boxed), `The result of ${policy.name}`),
        mayStillBeRunning,
      });
      if (!result.replayed) return result.value;
      return (restoreSnapshot(result.json) as Box[]).map(({ value }) => value);
    } finally {
      clearInterval(timer);
    }
  }
}

/** Kafka's tombstone has a null payload. A `key` that throws on it has found no key. */
function forTombstone(policy: Policy): Policy {
  const key: Selector = (payload, context) => {
    try {
      return policy.key?.(payload, context);
    } catch {
      return undefined;
    }
  };
  return { ...policy, key };
}

/** In a JSON array, `undefined` would become `null`. */
interface Box {
  readonly value?: unknown;
}

function boxed(value: unknown): Box {
  return { value };
}

async function asRpcException(refusal: IdempotencyException, context: unknown): Promise<Error> {
  const { RpcException } = (await import(NEST_MICROSERVICES)) as NestMicroservices;
  const { code, message } = refusal;
  let error: object = { ...(refusal.getResponse() as object), code, message };
  if (isGrpcMetadata(context)) {
    const metadata = new context.constructor();
    metadata.set('idempotency-error', code);
    error = { code: GRPC_STATUSES[code] ?? GRPC_INVALID_ARGUMENT, message, metadata };
  }
  return Object.assign(new RpcException(error), { code });
}
