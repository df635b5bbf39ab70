import { Inject, Module, type DynamicModule, type OnModuleInit } from '@nestjs/common';
import { DiscoveryModule, DiscoveryService } from '@nestjs/core';
import { AuthModule } from '../auth/auth.module.js';
import { EntriesModule } from '../entries/entries.module.js';
import { HookRunner, type Hook } from '../entries/hooks/hook-runner.js';
import { declaredHooks } from '../entries/hooks/hook.decorators.js';
import { NAME } from '../content-types/content-type.model.js';
import { BootError } from '../platform/errors/boot.error.js';
import { TenantsModule } from '../tenants/tenants.module.js';
import type { CmsOptions } from './cms.options.js';
import { Entries } from './entries.js';
import { EntriesService } from './entries.service.js';
import { onContentApi } from './routes.js';

const CMS_OPTIONS = Symbol('CmsOptions');

/** Holds the user's modules, gives them `Entries`, and finds their hooks. */
@Module({
  imports: [DiscoveryModule, EntriesModule, AuthModule, TenantsModule],
  providers: [{ provide: Entries, useClass: EntriesService }],
  exports: [Entries],
})
export class ExtensionsModule implements OnModuleInit {
  static async register(options: CmsOptions): Promise<DynamicModule> {
    const faults = optionFaults(options);
    if (faults.length > 0) throw new BootError(faults);
    const { imports = [] } = options;
    return {
      module: ExtensionsModule,
      global: true,
      imports: [...imports, await onContentApi(imports)],
      providers: [{ provide: CMS_OPTIONS, useValue: options }],
    };
  }

  constructor(
    @Inject(CMS_OPTIONS) private readonly options: CmsOptions,
    private readonly discovery: DiscoveryService,
    private readonly runner: HookRunner,
  ) {}

  /** A hook that could never run stops the boot, since entries would be written unchecked. */
  onModuleInit(): void {
    const hooks: Hook[] = [];
    const faults: string[] = [];
    // An alias gives one instance a second token.
    const seen = new Set<object>();
    for (const wrapper of [...this.discovery.getProviders(), ...this.discovery.getControllers()]) {
      const instance: unknown = wrapper.instance;
      if (typeof instance !== 'object' || instance === null || seen.has(instance)) continue;
      seen.add(instance);
      for (const { method, moment, type } of declaredHooks(instance)) {
        const name = `${instance.constructor.name}.${String(method)}`;
        if (typeof type !== 'string' || !NAME.test(type)) {
          faults.push(`The hook ${name} needs the name of one content type`);
        }
        if (!wrapper.isDependencyTreeStatic() || wrapper.isTransient) {
          faults.push(
            `The hook ${name} is in a request-scoped or transient class, and a write may have no request`,
          );
        }
        const call = (Reflect.get(instance, method) as Hook['call']).bind(instance);
        hooks.push({ name, moment, type, call });
      }
    }
    if (faults.length > 0) throw new BootError(faults);
    this.runner.register(hooks, this.options.hookTimeoutMs);
  }
}

function optionFaults({ imports = [], hookTimeoutMs = 1, ...others }: CmsOptions): string[] {
  const faults = Object.keys(others).map(
    (name) => `${name} is not one of imports and hookTimeoutMs`,
  );
  if (!Array.isArray(imports)) faults.push('imports must be a list of Nest modules');
  if (!Number.isInteger(hookTimeoutMs) || hookTimeoutMs < 1 || hookTimeoutMs > 60_000) {
    faults.push('hookTimeoutMs must be a whole number from 1 to 60000');
  }
  return faults.map((fault) => `startCms: ${fault}`);
}
