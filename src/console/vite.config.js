import { readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { brotliCompressSync, gzipSync } from 'node:zlib';
import { defineConfig } from 'vite';

// Vite would bundle React's development build for whoever installs with another NODE_ENV.
process.env.NODE_ENV = 'production';

/** Compresses once at build time, so that the server only has to pick a file. */
const precompress = {
  name: 'precompress',
  writeBundle({ dir }, bundle) {
    for (const name of Object.keys(bundle).filter((name) => /\.(js|css)$/.test(name))) {
      const path = join(dir, name);
      const content = readFileSync(path);
      writeFileSync(`${path}.gz`, gzipSync(content, { level: 9 }));
      writeFileSync(`${path}.br`, brotliCompressSync(content));
    }
  },
};

/** Vite lists the licences of bundled code only, and the fonts' licence must travel with them. */
const fontLicenses = {
  name: 'font-licenses',
  generateBundle() {
    const { resolve } = createRequire(import.meta.url);
    for (const font of ['geist', 'geist-mono']) {
      const source = readFileSync(resolve(`@fontsource-variable/${font}/LICENSE`));
      this.emitFile({ type: 'asset', fileName: `license-${font}.txt`, source });
    }
  },
};

export default defineConfig({
  plugins: [precompress, fontLicenses],
  publicDir: false,
  logLevel: 'warn',
  build: {
    outDir: '../../dist/console',
    emptyOutDir: true,
    // The Content-Security-Policy allows no data: URLs.
    assetsInlineLimit: 0,
    cssCodeSplit: false,
    license: { fileName: 'licenses.md' },
    // The text editor is one chunk, which only forms with rich text load.
    chunkSizeWarningLimit: 700,
    reportCompressedSize: false,
    rolldownOptions: {
      // "use client" in libraries means nothing without server rendering.
      onLog: (level, log, report) => log.code === 'MODULE_LEVEL_DIRECTIVE' || report(level, log),
    },
  },
});
