import {
  Inject,
  Injectable,
  RequestMethod,
  UseInterceptors,
  type OnModuleInit,
  type Type,
} from '@nestjs/common';
import { METHOD_METADATA, SSE_METADATA } from '@nestjs/common/constants.js';
import { MetadataScanner, ModulesContainer } from '@nestjs/core';
import { Keyring } from '../core/keyring.js';
import type { Policy } from '../core/policy.js';
import { IDEMPOTENCY_OPTIONS, type IdempotencyOptions } from '../settings/idempotency.options.js';
import { statusConflicts } from '../settings/idempotent-options.js';
import { IdempotencySetupError } from '../settings/setup.error.js';
import { isRead } from '../transports/http/http.transport.js';
import { HANDLER_WATCH } from '../transports/http/route-run.js';
import { markingOf, methodOf } from '../transports/marking.js';
import { endpointOf, isMessageHandler } from '../transports/rpc/rpc-context.js';
import { Policies } from './idempotency.interceptor.js';

/** Where `@nestjs/graphql` says what a resolver is, named here so that it need not be installed. */
const RESOLVER_TYPE = 'graphql:resolver_type';
const RESOLVER_NAME = 'graphql:resolver_name';

const USE_RUN = 'Wrap its work in IdempotencyService.run() instead.';

const NEEDS_KEY = 'has no effect: a message has no header. Give it key: (payload) => payload.id.';

/** The kinds of method on which the decorator has no effect, each with advice. */
const NO_EFFECT = {
  plain: `it is no route, mutation or message handler. ${USE_RUN}`,
  read: 'a read is never stored. Remove it, or make the route a POST.',
  stream: `server-sent events are left alone. ${USE_RUN}`,
  query: 'only mutations are kept. Remove it, or make this a @Mutation().',
};

const UNUSED_OPTIONS: Record<'route' | 'mutation' | 'message', (keyof Policy)[]> = {
  route: [],
  mutation: ['retryOn', 'commitOn'],
  message: ['retryOn', 'commitOn', 'guests'],
};

const watched = new WeakSet<object>();

type Kind = keyof typeof NO_EFFECT | keyof typeof UNUSED_OPTIONS;

/** At boot, stops for each `@Idempotent()` that can have no effect, or can't work. */
@Injectable()
export class HandlerCheck implements OnModuleInit {
  private readonly eventHandlers = new Set<string>();

  constructor(
    @Inject(IDEMPOTENCY_OPTIONS) private readonly options: IdempotencyOptions,
    private readonly modules: ModulesContainer,
    private readonly policies: Policies,
    private readonly keyring: Keyring,
  ) {}

  onModuleInit(): void {
    const problems = [...classesIn(this.modules)].flatMap(([type, isController]) =>
      this.check(type, isController),
    );
    if (problems.length > 0) throw new IdempotencySetupError(problems);
  }

  /** Makes {@link HANDLER_WATCH} the last interceptor of each route that writes. */
  watchHandlers(): void {
    for (const [type, isController] of classesIn(this.modules)) {
      const prototype = type.prototype as Record<string, object>;
      for (const method of isController ? new MetadataScanner().getAllMethodNames(prototype) : []) {
        const handler = prototype[method] as object;
        if (kindOf(handler, true) !== 'route' || watched.has(handler)) continue;
        watched.add(handler);
        UseInterceptors(HANDLER_WATCH)(prototype, method, { value: handler });
      }
    }
  }

  private check(type: Type, isController: boolean): string[] {
    const prototype = type.prototype as Record<string, object>;
    const problems: string[] = [];
    let covered = 0;
    for (const method of new MetadataScanner().getAllMethodNames(prototype)) {
      const handler = prototype[method] as object;
      const own = methodOf(type, handler).marking;
      if (((own ?? markingOf(type))?.keys ?? 'ignored') === 'ignored') continue;
      const subject = `@Idempotent() on ${type.name}.${method}`;
      const kind = kindOf(handler, isController);
      if (kind === 'route' || kind === 'mutation' || kind === 'message') {
        covered++;
        const { route, marked = route } = this.policies.of(type, handler);
        if (kind === 'message' && !marked.key) problems.push(`${subject} ${NEEDS_KEY}`);
        // A class's options may be meant for its other handlers.
        if (own) problems.push(...unusedOptions(subject, kind, marked));
        if (kind === 'message' && marked.key) problems.push(...this.collisions(subject, handler));
        problems.push(...this.problemsWith(subject, kind === 'route' ? route : marked));
      } else if (own) problems.push(`${subject} has no effect: ${NO_EFFECT[kind]}`);
    }
    if (covered === 0 && (markingOf(type)?.keys ?? 'ignored') !== 'ignored') {
      problems.push(
        `@Idempotent() on ${type.name} has no effect: it covers no writing route, mutation or ` +
          `message handler. ${USE_RUN}`,
      );
    }
    return problems;
  }

  /** An event's keys include its handler's name, so of two handlers with one name only one would run. */
  private collisions(subject: string, handler: object): string[] {
    const { method, path } = endpointOf(handler, undefined);
    const name = `${subject} for the event ${JSON.stringify(path)}`;
    if (this.eventHandlers.has(name))
      return [`${name} is in two classes of that name: rename one.`];
    if (method === 'EVENT') this.eventHandlers.add(name);
    return [];
  }

  private problemsWith(subject: string, policy: Policy): string[] {
    const problems = statusConflicts(`${subject}, with the module's defaults,`, policy);
    if (policy.steps && !this.options.receipts?.work) {
      problems.push(`${subject}: steps needs a ledger. Give the module one as 'receipts'.`);
    }
    if (policy.steps && policy.secret && !this.keyring.sealer) {
      problems.push(`${subject}: secret steps are sealed, which needs IDEMPOTENCY_SECRETS.`);
    }
    return problems;
  }
}

function unusedOptions(
  subject: string,
  kind: keyof typeof UNUSED_OPTIONS,
  policy: Policy,
): string[] {
  if (kind === 'route' && policy.steps && policy.commitOn && !policy.key) {
    return [`${subject}: commitOn has no effect, as steps commit by themselves. Remove it.`];
  }
  const unused = UNUSED_OPTIONS[kind].filter((name) => policy[name]);
  return unused.map((option) => `${subject}: ${option} has no effect on a ${kind}. Remove it.`);
}

/** Each class of the application, and whether it is a controller. */
function classesIn(modules: ModulesContainer): Map<Type, boolean> {
  const classes = new Map<Type, boolean>();
  for (const { providers, controllers } of modules.values()) {
    for (const { instance, token } of [...providers.values(), ...controllers.values()]) {
      const prototype = instance ? (Object.getPrototypeOf(instance) as object | null) : null;
      const type = prototype?.constructor as Type | undefined;
      if (type?.prototype) classes.set(type, classes.get(type) === true || controllers.has(token));
    }
  }
  return classes;
}

function kindOf(handler: object, isController: boolean): Kind {
  if (Reflect.hasMetadata(RESOLVER_NAME, handler)) {
    return Reflect.getMetadata(RESOLVER_TYPE, handler) === 'Mutation' ? 'mutation' : 'query';
  }
  if (!isController) return 'plain';
  if (Reflect.hasMetadata(SSE_METADATA, handler)) return 'stream';
  const method = Reflect.getMetadata(METHOD_METADATA, handler) as RequestMethod | undefined;
  if (method !== undefined) return isRead(RequestMethod[method]) ? 'read' : 'route';
  return isMessageHandler(handler) ? 'message' : 'plain';
}
