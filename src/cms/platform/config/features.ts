import type { DynamicModule, Type } from '@nestjs/common';
import { ConditionalModule } from '@nestjs/config';
import { parseList } from './setting.decorators.js';

export const FEATURES = [
  'idempotency',
  'audit',
  'rate-limit',
  'media',
  'webhook',
  'cache',
  'request-capture',
] as const;

export type Feature = (typeof FEATURES)[number];

/** Whether a feature starts, given the names in `LYEVE_PLUGINS`. */
export function isEnabled(feature: Feature, listed: readonly string[]): boolean {
  return listed.length === 0 || listed.some((name) => name.toLowerCase() === feature);
}

/** Imports a module only if its feature is enabled. Inject what it exports with `@Optional()`. */
export function whenEnabled(
  feature: Feature,
  module: Type | DynamicModule,
): Promise<DynamicModule> {
  const test = (env: NodeJS.ProcessEnv): boolean =>
    isEnabled(feature, parseList(env.LYEVE_PLUGINS ?? ''));
  return ConditionalModule.registerWhen(module, test, { debug: false, timeout: 60_000 });
}
