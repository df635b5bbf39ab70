import type { OutgoingHttpHeaders } from 'node:http';

/** What a browser shows without running any of it. */
const INLINE = /^(image\/(?!.*xml)|audio\/|video\/|application\/pdf$)/;

/** A browser wraps such a file in a page of its own, which must be able to load it. */
const INLINE_POLICY =
  "default-src 'none'; img-src 'self'; media-src 'self'; object-src 'self'; style-src 'unsafe-inline'";
const DOWNLOAD_POLICY = "default-src 'none'; style-src 'unsafe-inline'; sandbox";

/** Keeps uploaded bytes from running on our origin. `nosniff` is on every answer already. */
export function safetyHeaders(contentType: string, filename: string): OutgoingHttpHeaders {
  const isInline = INLINE.test(contentType);
  return {
    'Content-Type': contentType === 'text/plain' ? 'text/plain; charset=utf-8' : contentType,
    'Content-Disposition': `${isInline ? 'inline' : 'attachment'}; ${nameParameters(filename)}`,
    'Content-Security-Policy': isInline ? INLINE_POLICY : DOWNLOAD_POLICY,
  };
}

/** RFC 6266: the name in UTF-8, after one in ASCII for clients such as curl. */
function nameParameters(filename: string): string {
  const ascii = filename.replace(/[^ -~]|["%\\]/gu, '_');
  const encoded = encodeURIComponent(filename).replace(
    /['()*]/g,
    (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`,
  );
  return `filename="${ascii}"; filename*=UTF-8''${encoded}`;
}
