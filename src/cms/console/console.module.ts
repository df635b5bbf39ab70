import { Module, RequestMethod, type MiddlewareConsumer, type NestModule } from '@nestjs/common';
import { serveAssets, servePage } from './console.middleware.js';

/** The first segments of the console's own URLs: see src/console/app/paths.ts. */
const SECTIONS = ['setup', 'sign-in', 'content', 'delivery', 'access', 'insight', 'settings'];

const get = (path: string): { path: string; method: RequestMethod } => ({
  path,
  method: RequestMethod.GET,
});

/** Serves the prebuilt console. Like all that is outside `/api/v1`, it is on the admin port only. */
@Module({})
export class ConsoleModule implements NestModule {
  configure(consumer: MiddlewareConsumer): void {
    consumer.apply(serveAssets()).forRoutes(get('assets/:file'));
    consumer
      .apply(servePage)
      .forRoutes(get('/'), ...SECTIONS.map((name) => get(`${name}{/*rest}`)));
  }
}
