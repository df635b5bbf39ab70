// Writes the console's API types from the built server's OpenAPI document: npm run api:types
import { writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import openapiTS, { astToString } from 'openapi-typescript';
import { ok } from '../support/api-client.js';
import { CmsProcess } from '../support/cms-process.js';

export const API_TYPES = fileURLToPath(
  new URL('../../src/console/api/generated.d.ts', import.meta.url),
);

/** Only the schemas, and no comments, so that the file changes only when a shape does. */
export async function apiTypesOf({ openapi, info, components: { schemas } }: any) {
  const options = { immutable: true, alphabetize: true, defaultNonNullable: false };
  const nodes = await openapiTS(
    structuredClone({ openapi, info, components: { schemas } }),
    options,
  );
  const source = astToString(nodes, { formatOptions: { removeComments: true } });
  return `// Written by "npm run api:types" from the server's OpenAPI document.\n${source}`;
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const cms = await CmsProcess.start();
  const document = await ok(cms.anonymous.get('/api/admin/openapi.json')).finally(() => cms.stop());
  writeFileSync(API_TYPES, await apiTypesOf(document));
}
