import { isUtf8 } from 'node:buffer';
import type { DecodedAnswer, HeaderLines } from '../core/answer-codec.js';
import type { ShownAnswer } from './admin.dto.js';

const NOTHING: ShownAnswer = { headers: {}, body: null, body_encoding: 'utf8' };

/** An answer as an admin sees it; `decoded` is absent while the request runs. */
export function showAnswer(decoded: DecodedAnswer | undefined, mayRead: boolean): ShownAnswer {
  if (!decoded) return NOTHING;
  if (decoded.kind === 'unreadable') return { ...NOTHING, withheld: true };
  const withheld = decoded.secret || !mayRead;
  if (decoded.kind === 'not_kept')
    return { ...NOTHING, kept: false, ...(withheld && { withheld }) };

  const { headers, body } = decoded.content;
  if (withheld) {
    // Any other header may give the secret away, as a redirect's address or an ETag can.
    const harmless = headers.filter(([name]) => name === 'content-type');
    return { ...NOTHING, headers: group(harmless), withheld };
  }
  const encoding = isUtf8(body) && !body.includes(0) ? 'utf8' : 'base64';
  return { headers: group(headers), body: body.toString(encoding), body_encoding: encoding };
}

function group(lines: HeaderLines): ShownAnswer['headers'] {
  const headers = new Map<string, string | string[]>();
  for (const [name, value] of lines) {
    const earlier = headers.get(name);
    headers.set(name, earlier === undefined ? value : [earlier, value].flat());
  }
  return Object.fromEntries(headers);
}
