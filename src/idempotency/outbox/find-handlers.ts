import type { ModulesContainer } from '@nestjs/core';
import { isObservable, lastValueFrom } from 'rxjs';
import { IdempotencySetupError } from '../settings/setup.error.js';
import { optionProblems } from '../settings/validation.js';
import { HandlerRules, topicProblems } from './checks.js';
import { declaredHandlers, type HandlerDeclaration, type OutboxMessage } from './outbox-handler.js';
import type { Handler } from './topic-consumer.js';

type Method = (message: OutboxMessage) => unknown;

/** A decorated method of a provider or controller. */
interface Declared {
  /** `Class.method`. */
  readonly place: string;
  readonly instance: object;
  readonly isSingleton: boolean;
}

type Found = HandlerDeclaration & Declared;

/** Every `@OutboxHandler` of the application. One that could never run stops the boot. */
export function findHandlers(modules: ModulesContainer, hasTable: boolean): Handler[] {
  const found = declarationsIn(modules, declaredHandlers);
  const problems = found.flatMap((one) => handlerProblems(one, found, hasTable));
  if (problems.length > 0) throw new IdempotencySetupError(problems);

  return found.map(({ topic, options, instance, method }) => ({
    ...options,
    topic,
    async handle(message) {
      const value = await (Reflect.get(instance, method) as Method).call(instance, message);
      // As from `HttpService`: it does nothing until it is subscribed to.
      if (isObservable(value)) await lastValueFrom(value, { defaultValue: undefined });
    },
  }));
}

export function declarationsIn<Declaration extends { readonly method: string | symbol }>(
  modules: ModulesContainer,
  declaredOn: (instance: object) => readonly Declaration[],
): (Declaration & Declared)[] {
  // By instance, since an alias gives one instance a second token.
  const singletons = new Map<object, boolean>();
  for (const { providers, controllers } of modules.values()) {
    for (const wrapper of [...providers.values(), ...controllers.values()]) {
      const instance: unknown = wrapper.instance;
      if (typeof instance !== 'object' || instance === null) continue;
      singletons.set(instance, wrapper.isDependencyTreeStatic() && !wrapper.isTransient);
    }
  }
  return [...singletons].flatMap(([instance, isSingleton]) =>
    declaredOn(instance).map((declaration) => {
      const place = `${instance.constructor.name}.${String(declaration.method)}`;
      return { ...declaration, place, instance, isSingleton };
    }),
  );
}

function handlerProblems(one: Found, all: readonly Found[], hasTable: boolean): string[] {
  const { topic, options } = one;
  const subject = `@OutboxHandler on ${one.place}`;
  const problems = [];
  const first = all.find((other) => other.topic === topic) ?? one;
  if (first !== one) {
    problems.push(`${JSON.stringify(topic)} has a handler in ${first.place}, and a topic has one`);
  }
  if (!one.isSingleton) {
    problems.push('its class is request-scoped or transient, and a message has no request');
  }
  if (!hasTable) problems.push("it needs a ledger with an outbox, such as PgLedger, as 'receipts'");
  return [
    ...topicProblems(subject, topic),
    ...optionProblems(subject, options, HandlerRules),
    ...problems.map((problem) => `${subject}: ${problem}`),
  ];
}
