/** Of one connection, one sender or one attempt. A stored body is no longer compressed. */
const NOT_REPEATED = new RegExp(
  '^(?:host|connection|keep-alive|te|trailer|transfer-encoding|upgrade|expect|via|forwarded|' +
    'content-length|content-encoding|accept-encoding|idempotency-key|x-tenant-id|x-request-id|' +
    'x-real-ip|x-forwarded-.*|proxy-.*|sec-.*)$',
);

/** Those of a captured request's headers that are sent when the request is made again. */
export function repeatedHeaders(headers: Record<string, string>): Record<string, string> {
  return Object.fromEntries(
    Object.entries(headers).filter(
      ([name, value]) => !NOT_REPEATED.test(name) && !value.includes('[REDACTED]'),
    ),
  );
}
