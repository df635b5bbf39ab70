import { repeatedHeaders } from '../../../shared/repeated-headers.js';
import type { Capture } from './model.js';

type Request = Pick<Capture, 'method' | 'url' | 'request_headers' | 'request_body'>;

/** A terminal acts on these as they are pasted, or shows the text around them out of order. */
const UNPRINTABLE = /[\p{Cc}\p{Cf}]/u;

/** One word for bash or zsh, in which nothing is expanded. */
export function quote(text: string): string {
  if (!UNPRINTABLE.test(text)) return `'${text.replaceAll("'", `'\\''`)}'`;
  const escape = (character: string): string =>
    Array.from(
      new TextEncoder().encode(character),
      (byte) => `\\x${byte.toString(16).padStart(2, '0')}`,
    ).join('');
  return `$'${text.replace(/[\p{Cc}\p{Cf}'\\!]/gu, escape)}'`;
}

/** It reads the token from `$TOKEN`, and the Content API's origin from `$API_URL`. It has no key. */
export function curlOf(request: Request, adminOrigin: string, tenantId: string): string {
  const { method, url, request_headers, request_body } = request;
  const origin = /^\/api\/v1(\/|$)/i.test(url) ? '"${API_URL:?}"' : quote(adminOrigin);
  const headers = Object.entries({ ...repeatedHeaders(request_headers), 'x-tenant-id': tenantId });
  return [
    `curl --include --globoff ${method === 'HEAD' ? '--head' : `--request ${quote(method)}`}`,
    `--url ${origin}${quote(url)}`,
    '--header "authorization: Bearer ${TOKEN:?}"',
    // To curl, a name with a colon alone removes the header.
    ...headers.map(
      ([name, value]) => `--header ${quote(value ? `${name}: ${value}` : `${name};`)}`,
    ),
    // The other options for a body take one that starts with @ for the name of a file.
    ...(request_body ? [`--data-raw ${quote(request_body)}`] : []),
  ].join(' \\\n  ');
}
