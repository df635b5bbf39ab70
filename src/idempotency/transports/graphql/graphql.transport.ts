import type { IncomingMessage } from 'node:http';
import {
  Injectable,
  IntrinsicException,
  type CallHandler,
  type ExecutionContext,
} from '@nestjs/common';
import { defer, lastValueFrom, type Observable } from 'rxjs';
import type { Owner } from '../../core/owner.js';
import { ownerWithoutKey, type Policy } from '../../core/policy.js';
import { WorkContexts } from '../../core/work-context.js';
import { Callers, type HostRequest } from '../callers.js';
import { Attempts, type HandlerCall, preferredWait, putKeyInForce } from '../attempts.js';
import { sentKey } from '../../core/key.js';
import { IdempotencyException, mayStillBeRunning } from '../idempotency.exception.js';
import { restoreSnapshot, takeSnapshot } from '../snapshot.js';
import { ValueRunner } from '../value-runner.js';
import { SchemaShapes, type ObjectClass, type Schema, type SchemaType } from './schema-shape.js';

interface ResolveInfo {
  readonly fieldName: string;
  readonly path: { readonly key: string };
  readonly parentType: SchemaType;
  readonly returnType: SchemaType;
  readonly schema: Schema;
}

type ResolverArguments = [root: unknown, args: unknown, context: unknown, info: ResolveInfo];

interface NestGraphql {
  TypeMetadataStorage: { getObjectTypesMetadata(): ObjectClass[] };
}

/** In a variable, so that the compiler doesn't look for this optional peer. */
const NEST_GRAPHQL = '@nestjs/graphql';

/** Mutations. Each field of a document is work of its own, and a refusal is that field's error. */
@Injectable()
export class GraphqlTransport {
  private readonly shapes = new WeakMap<Schema, SchemaShapes>();

  constructor(
    private readonly callers: Callers,
    private readonly attempts: Attempts,
    private readonly runner: ValueRunner,
    private readonly contexts: WorkContexts,
  ) {}

  /** `policy` is absent for a resolver without the decorator. */
  serve(context: ExecutionContext, next: CallHandler, policy?: Policy): Observable<unknown> {
    const resolverArguments = context.getArgs<ResolverArguments>();
    const [, , , info] = resolverArguments;
    if (!policy || info.parentType !== info.schema.getMutationType()) {
      return this.pass(resolverArguments, next);
    }
    return defer(() =>
      this.mutate(resolverArguments, next, policy).catch((error: unknown) => {
        if (!(error instanceof IdempotencyException)) throw error;
        // Not the exception itself: Nest's driver would put its own code on an HttpException.
        const extensions = { code: error.code };
        throw Object.assign(new IntrinsicException(error.message, { cause: error }), {
          extensions,
        });
      }),
    );
  }

  private pass(
    [, args, context]: ResolverArguments,
    next: CallHandler,
    policy?: Policy,
  ): Observable<unknown> {
    const request = requestOf(context);
    const caller = (): Owner | undefined => {
      const arrival = { subject: args, context, caller: request && this.callers.of(request) };
      return policy ? ownerWithoutKey(policy, arrival) : arrival.caller;
    };
    return this.contexts.enter({ caller }, () => next.handle());
  }

  private async mutate(
    all: ResolverArguments,
    next: CallHandler,
    policy: Policy,
  ): Promise<unknown> {
    const [, args, context, { fieldName, path, returnType, schema }] = all;
    const request = requestOf(context);
    const incoming = request && incomingOf(request);
    const call: HandlerCall = {
      subject: args,
      context,
      ...(request ? this.callers.senderOf(request) : { caller: undefined }),
      sentKey: incoming ? sentKey(incoming) : { kind: 'none' },
      request: { method: 'MUTATION', path: fieldName },
      operation: policy.key ? `MUTATION ${fieldName}` : `ALIAS ${path.key}`,
      wait: incoming && preferredWait(incoming),
    };
    const attempt = this.attempts.ofHandlerCall(policy, call);
    if (!attempt) {
      const owner = (): Owner => ownerWithoutKey(policy, call);
      const steps = this.attempts.ofStepsWithoutKey(policy, call.request, owner);
      const run = (): Promise<unknown> =>
        lastValueFrom(steps ? next.handle() : this.pass(all, next, policy));
      return this.runner.runWithoutKey(policy.name, steps, run);
    }

    const shapes = this.shapes.get(schema) ?? (await this.readShapes(schema));
    const what = `The result of ${policy.name}`;
    putKeyInForce(all[3], attempt.id.key);
    const result = await this.runner.run<unknown>(attempt, {
      run: () => lastValueFrom(next.handle()),
      encode: (value) => takeSnapshot(value, what, shapes.of(returnType), shapes),
      mayStillBeRunning,
    });
    return result.replayed ? restoreSnapshot(result.json, shapes) : result.value;
  }

  private async readShapes(schema: Schema): Promise<SchemaShapes> {
    const { TypeMetadataStorage } = (await import(NEST_GRAPHQL)) as NestGraphql;
    const shapes = new SchemaShapes(schema, TypeMetadataStorage.getObjectTypesMetadata());
    this.shapes.set(schema, shapes);
    return shapes;
  }
}

function requestOf(context: unknown): HostRequest | undefined {
  return (context as { req?: HostRequest } | undefined)?.req;
}

/** Undefined for a mutation that came over a WebSocket, and so has no headers of its own. */
function incomingOf(request: HostRequest): IncomingMessage | undefined {
  const incoming = ((request as { raw?: unknown }).raw ?? request) as Partial<IncomingMessage>;
  return incoming.rawHeaders && (incoming as IncomingMessage);
}
