import { createRequire } from 'node:module';
import { dirname } from 'node:path';

/** Swagger UI draws its icons from `data:` URLs. Nothing else comes from anywhere but here. */
export const PAGE_POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self' data:",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
].join('; ');

export const PAGE = `<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8" />
    <meta name="viewport" content="width=device-width, initial-scale=1" />
    <title>API reference · Onceward</title>
    <link rel="icon" href="data:," />
    <link rel="stylesheet" href="/api/admin/docs/swagger-ui.css" />
  </head>
  <body>
    <main id="reference"></main>
    <script src="/api/admin/docs/swagger-ui-bundle.js"></script>
    <script src="/api/admin/docs/start.js"></script>
  </body>
</html>
`;

/** The page may call its own origin only, so the Content API's routes get no "Try it out". */
export const START_SCRIPT = `const tryAdminApiOnly = () => ({
  statePlugins: {
    spec: { wrapSelectors: { allowTryItOutFor: () => (_state, path) => !path.startsWith('/api/v1/') } },
  },
});

SwaggerUIBundle({
  url: '/api/admin/openapi.json',
  dom_id: '#reference',
  deepLinking: true,
  // A list this long is drawn only where it is in view, so the browser's own search misses routes.
  filter: true,
  defaultModelsExpandDepth: 0,
  validatorUrl: null,
  plugins: [tryAdminApiOnly],
});
`;

export const LIBRARY_FILES = ['swagger-ui.css', 'swagger-ui-bundle.js'];

export const LIBRARY_FOLDER = dirname(createRequire(import.meta.url).resolve('swagger-ui-dist'));
