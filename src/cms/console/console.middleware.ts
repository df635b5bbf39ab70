import { fileURLToPath } from 'node:url';
import { NotFoundException } from '@nestjs/common';
import type { RequestHandler } from 'express';
import expressStaticGzip from 'express-static-gzip';

const BUILD = fileURLToPath(new URL('../../console', import.meta.url));

/** Nothing inline, no code from another origin, and no way to put a string into the page as markup. */
const CONTENT_SECURITY_POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  // A private file's preview is fetched with the token, and shown as a blob.
  "img-src 'self' blob:",
  "font-src 'self'",
  "connect-src 'self'",
  // A preview shows the site of whichever tenant signs in, which this response can't know.
  'frame-src http: https:',
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
  // The editor reads pasted HTML through this policy, into a document that has no window.
  'trusted-types ProseMirrorClipboard',
].join('; ');

/**
 * The page is never cached, so that an upgrade shows at once. Nor has it a validator: each build's
 * page has the same size, and npm gives every file of a package the same date.
 */
export const servePage: RequestHandler = (request, response, next) => {
  response.setHeader('Content-Security-Policy', CONTENT_SECURITY_POLICY);
  if (!request.secure) {
    // Browsers ignore these over plain HTTP, and log an error for it.
    response.removeHeader('Cross-Origin-Opener-Policy');
    response.removeHeader('Origin-Agent-Cluster');
  }
  const options = { root: BUILD, etag: false, lastModified: false, acceptRanges: false };
  response.sendFile('index.html', options, (error?: NodeJS.ErrnoException) => {
    if (!error || response.headersSent) return;
    const unbuilt = new NotFoundException('the console is not built: run `npm run build`');
    next(error.code === 'ENOENT' ? unbuilt : error);
  });
};

/** An asset's name holds a hash of its content, so it may be cached for good. */
export function serveAssets(): RequestHandler {
  return expressStaticGzip(BUILD, {
    enableBrotli: true,
    orderPreference: ['br'],
    index: false,
    serveStatic: {
      acceptRanges: false,
      setHeaders: (response) =>
        response.setHeader('Cache-Control', 'public, max-age=31536000, immutable'),
    },
  });
}
