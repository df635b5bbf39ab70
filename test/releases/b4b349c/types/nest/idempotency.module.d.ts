import type { ConfigurableModuleAsyncOptions, DynamicModule } from '@nestjs/common';
import type { DefaultRequest, IdempotencyOptions } from '../settings/idempotency.options.js';
import { ConfigurableModuleClass } from './idempotency.module-definition.js';
type AsyncOptions<Request> = ConfigurableModuleAsyncOptions<
  IdempotencyOptions<Request>,
  'createIdempotencyOptions'
>;
/**
 * Makes each write that carries an `Idempotency-Key` run once, on every route of the application.
 * Import it once, in the root module: bare, or through `forRoot` or `forRootAsync`.
 */
export declare class IdempotencyModule extends ConfigurableModuleClass {
  private readonly options;
  private readonly adapterHost;
  private readonly http;
  static forRoot(options: IdempotencyOptions): DynamicModule;
  /** For options whose functions take another request than Express's, such as `FastifyRequest`. */
  static forRoot<Request>(options: IdempotencyOptions<Request>): DynamicModule;
  static forRootAsync(options: AsyncOptions<DefaultRequest>): DynamicModule;
  static forRootAsync<Request>(options: AsyncOptions<Request>): DynamicModule;
}
export {};
