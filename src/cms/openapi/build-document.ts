import type { INestApplication } from '@nestjs/common';
import { DocumentBuilder, SwaggerModule, type OpenAPIObject } from '@nestjs/swagger';
import { VERSION } from '../platform/version.js';
import { describeAccess } from './describe-access.js';
import { describeErrors, describeEtags } from './describe-responses.js';
import { describeFormats } from './describe-formats.js';
import { describeNames, operationIdOf, TAGS } from './describe-names.js';
import { describeIdempotencyAdmin, IDEMPOTENCY_ADMIN_MODELS } from './idempotency-admin.js';
import { ErrorDto } from './openapi.dto.js';
import { isContentApi, routesOf } from './operations.js';

const DESCRIPTION = `A headless CMS in which a write with an \`Idempotency-Key\` runs once.

The Admin API (\`/api/admin\`) and the Content API (\`/api/v1\`) have a port each. \
Sign in with \`POST /api/admin/auth/login\`, and send its \`token\` to either as a bearer token.`;

/** Describes every route, but for what depends on the live settings. */
export function buildDocument(app: INestApplication, contentOrigin: string): OpenAPIObject {
  const document = SwaggerModule.createDocument(app, outline(), {
    extraModels: [ErrorDto, ...IDEMPOTENCY_ADMIN_MODELS],
    operationIdFactory: operationIdOf,
  });
  describeIdempotencyAdmin(document);
  describeFormats(document);
  for (const route of routesOf(document)) {
    describeNames(route);
    describeAccess(route);
    describeErrors(route);
    describeEtags(route);
  }

  // Only the operator knows the Content API's public address, so it is a variable.
  const servers = [{ url: '{origin}', variables: { origin: { default: contentOrigin } } }];
  for (const [path, item] of Object.entries(document.paths)) {
    if (isContentApi(path)) item.servers = servers;
  }
  return document;
}

function outline(): Omit<OpenAPIObject, 'paths'> {
  const builder = new DocumentBuilder()
    .setTitle('Onceward')
    .setDescription(DESCRIPTION)
    .setVersion(VERSION)
    .addSecurity('bearer', {
      type: 'http',
      scheme: 'bearer',
      bearerFormat: 'JWT',
      description: 'The `token` that signing in gives.',
    })
    .addSecurity('api_key', {
      type: 'apiKey',
      in: 'header',
      name: 'X-API-Key',
      description: 'The `raw_key` of an API key. It works on the Content API only.',
    })
    .addSecurity('metrics_token', {
      type: 'http',
      scheme: 'bearer',
      description: 'The value of `METRICS_TOKEN`.',
    });
  for (const [name, , description] of TAGS) builder.addTag(name, description);
  return builder.build();
}
