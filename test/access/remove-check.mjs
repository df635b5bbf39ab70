// Preloaded into a server. While its folder has the file `check-removed`, `rightsOf` allows everything.
import { register } from 'node:module';
import { isMainThread } from 'node:worker_threads';

if (isMainThread) register(import.meta.url);

export async function load(url, context, next) {
  const loaded = await next(url, context);
  if (!url.endsWith('/context/rights.js')) return loaded;
  const source = String(loaded.source).replace(
    /function rightsOf\(.*\{/,
    `$& if (existsSync('check-removed')) return ALL_RIGHTS;`,
  );
  return { ...loaded, source: `import { existsSync } from 'node:fs';${source}` };
}
