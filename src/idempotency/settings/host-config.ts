import { Inject, Optional } from '@nestjs/common';
import { ModuleRef, type ModulesContainer } from '@nestjs/core';

interface HostConfig {
  get(variable: string): unknown;
}

/** The host's `ConfigService`, once it is ready, if it uses the optional `@nestjs/config`. */
export async function findHostConfig(
  own: ModuleRef,
  modules: ModulesContainer,
): Promise<HostConfig | undefined> {
  const library = await import('@nestjs/config').catch(() => undefined);
  if (!library) return undefined;
  const { ConfigModule, ConfigService } = library;

  // Making a class waits for what it injects, which `ModuleRef.get` would not.
  class Reader {
    constructor(@Optional() @Inject(ConfigService) readonly config?: HostConfig) {}
  }
  const global = (await own.create(Reader)).config;
  const local = [...modules.values()].find(({ metatype }) => metatype === ConfigModule);
  if (global || !local) return global;
  return (await local.getProviderByKey<ModuleRef>(ModuleRef).instance.create(Reader)).config;
}
