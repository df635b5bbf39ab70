import { Injectable, type CallHandler, type ExecutionContext } from '@nestjs/common';
import { defer, lastValueFrom, mergeAll, toArray, type Observable } from 'rxjs';
import { Reporter } from '../../core/events.js';
import { NOBODY } from '../../core/owner.js';
import type { Policy } from '../../core/policy.js';
import type { Wait } from '../../core/waiting-room.js';
import { HandlerCalls } from '../handler-calls.js';
import { IdempotencyException } from '../idempotency.exception.js';
import { putKeyInForce } from '../key-in-force.js';
import { mayStillBeRunning } from '../rx-timeout.js';
import { restoreSnapshot, takeSnapshot } from '../snapshot.js';
import { ValueRunner } from '../value-runner.js';
import { endpointOf } from './patterns.js';

interface NestMicroservices {
  RpcException: new (error: object) => Error;
}

/** In a variable, so that the compiler doesn't look for this optional peer. */
const NEST_MICROSERVICES = '@nestjs/microservices';

/** An event has nobody to tell of a refusal. */
const UNTIL_SHUTDOWN: Wait = { ms: Infinity, persistent: true };

/** Message and event handlers. A repeat gets every value that the handler emitted. */
@Injectable()
export class RpcTransport {
  constructor(
    private readonly calls: HandlerCalls,
    private readonly runner: ValueRunner,
    private readonly reporter: Reporter,
  ) {}

  serve(context: ExecutionContext, next: CallHandler, policy: Policy): Observable<unknown> {
    return defer(() => this.handle(context, next, policy)).pipe(mergeAll());
  }

  private async handle(
    execution: ExecutionContext,
    next: CallHandler,
    policy: Policy,
  ): Promise<Observable<unknown> | unknown[]> {
    const [payload, context] = execution.getArgs<unknown[]>();
    const request = endpointOf(execution.getHandler(), context);
    const isEvent = request.method === 'EVENT';
    try {
      const attempt = this.calls.attemptOf(policy, {
        subject: payload,
        context,
        caller: NOBODY,
        sentKey: { kind: 'none' },
        request,
        // A message has one handler, but each of an event's handlers must run.
        operation: `${request.method} ${request.path}${isEvent ? ` ${policy.name}` : ''}`,
        wait: isEvent ? UNTIL_SHUTDOWN : undefined,
      });
      if (!attempt) return next.handle();

      putKeyInForce(Object(context) as object, attempt.id.key);
      const result = await this.runner.run<unknown[]>(attempt, {
        run: () => lastValueFrom(next.handle().pipe(toArray())),
        encode: (values) =>
          takeSnapshot(isEvent ? [{}] : values.map(boxed), `The result of ${policy.name}`),
        mayStillBeRunning,
      });
      if (!result.replayed) return result.value;
      return (restoreSnapshot(result.json) as Box[]).map(({ value }) => value);
    } catch (error) {
      if (!(error instanceof IdempotencyException)) throw error;
      if (isEvent) this.reporter.error(`${policy.name} did not handle an event: ${error.message}`);
      throw await asRpcException(error);
    }
  }
}

/** In a JSON array, `undefined` would become `null`. */
interface Box {
  readonly value?: unknown;
}

function boxed(value: unknown): Box {
  return { value };
}

async function asRpcException(refusal: IdempotencyException): Promise<Error> {
  const { RpcException } = (await import(NEST_MICROSERVICES)) as NestMicroservices;
  const { code, message } = refusal;
  const error = { ...(refusal.getResponse() as object), code, message };
  return Object.assign(new RpcException(error), { code });
}
