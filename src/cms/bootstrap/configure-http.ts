import { NotFoundException } from '@nestjs/common';
import { Reflector } from '@nestjs/core';
import type { NestExpressApplication } from '@nestjs/platform-express';
import type { RequestHandler } from 'express';
import helmet from 'helmet';
import { skipIdempotencyFor } from '../../idempotency/index.js';
import { AccessGuard } from '../auth/access.guard.js';
import { CachedReads } from '../cache/cached-reads.js';
import { CaptureGuard } from '../capture/recording/capture.guard.js';
import { Loopback } from '../capture/replay/loopback.js';
import { isUpload } from '../media/media-routes.js';
import { RequestMetrics } from '../metrics/request-metrics.js';
import { LoadShedder } from '../overload/load-shedder.js';
import { OverloadGuard } from '../overload/overload.module.js';
import { UnsentResponses } from '../overload/unsent-responses.js';
import { ActionGuard } from '../permissions/action.guard.js';
import { KnownInputGuard } from '../platform/validation/known-input.guard.js';
import { RequestLimit } from '../rate-limit/request-limit.js';
import { isImport } from '../spreadsheets/import/import.guard.js';
import { Config } from '../platform/config/config.js';
import { isEnabled } from '../platform/config/features.js';
import { Database } from '../platform/database/database.js';
import { tenantShare } from '../platform/database/tenant-share.js';
import { isProbe } from '../platform/health/probe-paths.js';
import { requestLog } from '../platform/logging/request-log.js';
import { ServerLogger } from '../platform/logging/server-logger.js';
import { apiOf } from '../platform/server/listeners.js';
import { corsFor } from '../platform/http/cors.js';
import { BodyGuard } from '../platform/http/body/body.guard.js';
import { parseQueryString } from '../platform/http/request.js';
import { installResponseHook } from '../platform/http/response-hook.js';

/** What every request passes, in order, before it reaches its route. */
export function configureHttp(app: NestExpressApplication): void {
  const config = app.get(Config);
  const shedder = app.get(LoadShedder);
  const body = app.get(BodyGuard);
  const cache = isEnabled('cache', config.get('LYEVE_PLUGINS')) ? app.get(CachedReads) : undefined;
  const captures = isEnabled('request-capture', config.get('LYEVE_PLUGINS'));

  app.disable('x-powered-by').disable('etag');
  app.set('trust proxy', config.get('TRUSTED_PROXIES').flat());
  app.set('query parser', parseQueryString);
  installResponseHook(app.getHttpAdapter().getInstance(), app.get(UnsentResponses).check);

  app.use(requestLog(app.get(ServerLogger).pino));
  app.use(app.get(RequestMetrics).middleware());
  app.use(securityHeaders, noStore);
  app.enableCors(corsFor(config.get('CORS_ORIGINS')));
  // After CORS, so that a browser can read the refusal, and before anything is spent on the request.
  for (const limit of [shedder.middleware(), app.get(RequestLimit).middleware()]) {
    if (limit) app.use(limit);
  }
  app.use(confineToPort);
  if (cache) app.use(cache.middleware());
  app.use(
    body.full.middleware((request) => isUpload(request) || isImport(request)),
    tenantShare(app.get(Database)),
  );
  if (!isEnabled('idempotency', config.get('LYEVE_PLUGINS'))) app.use(ignoreKeys);
  if (captures) app.use(app.get(Loopback).middleware());
  // The body comes late: none is read for a caller who would be refused.
  app.useGlobalGuards(
    app.get(AccessGuard),
    ...(captures ? [app.get(CaptureGuard)] : []),
    new ActionGuard(app.get(Reflector)),
    app.get(OverloadGuard),
    body,
    new KnownInputGuard(),
  );
  if (cache) app.useGlobalInterceptors(cache);
}

/** For JSON. A page sets a policy of its own, and HSTS is for whatever terminates TLS. */
const securityHeaders = helmet({
  contentSecurityPolicy: {
    useDefaults: false,
    directives: { defaultSrc: ["'none'"], frameAncestors: ["'none'"] },
  },
  strictTransportSecurity: false,
});

const ignoreKeys: RequestHandler = (request, _response, next) => {
  skipIdempotencyFor(request);
  next();
};

const noStore: RequestHandler = (_request, response, next) => {
  response.setHeader('Cache-Control', 'no-store');
  next();
};

/** Express matches paths in any letter case, so this does too. */
const confineToPort: RequestHandler = (request, _response, next) => {
  const owner = /^\/api\/v1(\/|$)/i.test(request.path) ? 'content' : 'admin';
  if (owner !== apiOf(request) && !isProbe(request.path)) {
    const served = owner === 'admin' ? 'Content API (/api/v1)' : 'Admin API (/api/admin)';
    throw new NotFoundException(`no such route on this port, which serves the ${served}`);
  }
  next();
};
