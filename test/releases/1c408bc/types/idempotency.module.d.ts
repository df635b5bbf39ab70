import { ConfigurableModuleClass } from './idempotency.module-definition.js';
/**
 * Makes each write that carries an `Idempotency-Key` run once, on every route of the application.
 * Import it once, in the root module: bare, or through `forRoot` or `forRootAsync`.
 */
export declare class IdempotencyModule extends ConfigurableModuleClass {
  private readonly options;
  private readonly adapterHost;
}
