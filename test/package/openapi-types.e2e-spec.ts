import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, describe, expect, it } from '@jest/globals';
import { ok } from '../support/api-client.js';
import { useCms } from '../support/cms-suite.js';
import { Project } from './support/project.js';

describe('types generated from the OpenAPI document', () => {
  const suite = useCms('sqlite');
  const project = new Project();
  afterAll(() => project.remove());

  it('compile, and admit the requests that the server does', async () => {
    project.write('openapi.json', await ok(suite.cms.anonymous.get('/api/admin/openapi.json')));
    project.write('package.json', { type: 'module' });
    project.copy('test/package/fixtures/openapi/client.ts', 'client.ts');
    await project.npm('install', '--ignore-scripts', 'openapi-typescript@7', 'typescript@5');
    await project.node('node_modules/.bin/openapi-typescript', 'openapi.json', '-o', 'api.ts');

    await project.tsc('--strict', '--noEmit', '--module', 'nodenext', 'client.ts');
    const lines = readFileSync(join(project.folder, 'api.ts'), 'utf8').split('\n');
    const unfillable = lines.filter((line) => /^ .*Record<string, never>/.test(line));
    expect(unfillable).toEqual([]);
  });
});
