// Writes the package @onceward/client into release/, as a folder and as a tarball.
import { entry, pack } from './packing.js';

pack({
  project: 'tsconfig.client.json',
  readme: 'src/client/README.md',
  manifest: {
    name: '@onceward/client',
    description: 'A fetch whose writes run once, and a typed client for the Onceward CMS',
    keywords: ['idempotency', 'idempotency-key', 'fetch', 'retry', 'headless-cms'],
    exports: { '.': entry('index.js'), './package.json': './package.json' },
  },
});
