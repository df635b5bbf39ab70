import {
  PARAMTYPES_METADATA,
  PROPERTY_DEPS_METADATA,
  SELF_DECLARED_DEPS_METADATA,
} from '@nestjs/common/constants.js';
import type { ModulesContainer } from '@nestjs/core';

const DEPENDENCIES = [PARAMTYPES_METADATA, SELF_DECLARED_DEPS_METADATA, PROPERTY_DEPS_METADATA];

/** Whether any class or factory of the application asks for this token. */
export function isInjected(token: object, modules: ModulesContainer): boolean {
  const names = (dependency: unknown): boolean =>
    dependency === token || Object.values(Object(dependency) as object).includes(token);
  return [...modules.values()].some(({ providers, controllers, injectables }) =>
    [...providers.values(), ...controllers.values(), ...injectables.values()].some(
      ({ inject, metatype }) => (inject ?? dependenciesOf(metatype)).some(names),
    ),
  );
}

function dependenciesOf(type: unknown): unknown[] {
  if (typeof type !== 'function') return [];
  return DEPENDENCIES.flatMap((key) => (Reflect.getMetadata(key, type) ?? []) as unknown[]);
}
