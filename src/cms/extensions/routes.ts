import { createParamDecorator } from '@nestjs/common';
import type { DynamicModule, ExecutionContext, ForwardReference } from '@nestjs/common';
import type { ModuleMetadata, Type } from '@nestjs/common';
import { RouterModule } from '@nestjs/core';
import type { Request } from 'express';
import type { CallerId } from '../entries/hooks/hook.decorators.js';
import { contextOf } from '../platform/context/caller-context.js';
import { RequireRole as requireRole } from '../platform/context/route.decorators.js';
import { UndeclaredInput } from '../platform/validation/known-input.js';

type Imports = NonNullable<ModuleMetadata['imports']>;

/** Injects the request's {@link CallerId}. A `@Public()` route has none. */
export const CurrentCaller: () => ParameterDecorator = createParamDecorator(
  (_data: unknown, host: ExecutionContext): CallerId | undefined => {
    const context = contextOf(host.switchToHttp().getRequest<Request>());
    return context && { tenantId: context.tenantId, userId: context.userId };
  },
);

/** The route, or all of a controller's, needs this role or one above it. */
export const RequireRole: (
  role: 'editor' | 'admin' | 'super_admin',
) => ClassDecorator & MethodDecorator = requireRole;

/** @internal Puts the controllers of these modules, and of all that they import, on the Content API. */
export async function onContentApi(imports: Imports): Promise<DynamicModule> {
  const modules = new Set<Type>();
  const pending = new Set(imports);
  for (const given of pending) {
    const resolved = unwrap(await given);
    // Nest names the module whose import is undefined, as in an import cycle.
    if (!resolved) continue;
    const dynamic: DynamicModule = 'module' in resolved ? resolved : { module: resolved };
    const listed = <Item>(key: 'imports' | 'controllers'): Item[] => [
      ...((Reflect.getMetadata(key, dynamic.module) as Item[] | undefined) ?? []),
      ...((dynamic[key] as Item[] | undefined) ?? []),
    ];
    modules.add(dynamic.module);
    for (const each of listed<Imports[number]>('imports')) pending.add(each);
    for (const controller of listed<Type>('controllers')) UndeclaredInput()(controller);
  }
  return RouterModule.register([...modules].map((module) => ({ path: 'api/v1', module })));
}

function unwrap(given: Awaited<Imports[number]> | undefined): Type | DynamicModule | undefined {
  if (!given || !('forwardRef' in given)) return given;
  return (given as ForwardReference<() => Type>).forwardRef();
}
