import { unescape } from 'node:querystring';
import { ALL_SETTINGS } from '../../platform/config/server-settings.js';
import type { Headers } from '../capture.dto.js';

export const REDACTED = '[REDACTED]';

const SETTINGS = ALL_SETTINGS.filter(({ secret }) => secret).map(({ variable }) => variable);
const ANYWHERE = ['passw(?:or)?d', 'passphrase', 'authorization', ...SETTINGS].join('|');
const AT_THE_END = 'secret|token|(?:api|raw|private|access|secret)[-_ ]?key';

/** `access_token` and `filters[token][eq]`, but not `token_count` or `secretary`. */
const SECRET_NAME = new RegExp(`${ANYWHERE}|(?:${AT_THE_END})s?\\s*(?:$|\\])`, 'i');
/** In content these are ordinary words, and in a header or a query they are credentials. */
const CREDENTIAL_NAME = /cookie|signature|session|assertion|credential$|^(?:x-)?auth\b|^sig$/i;
/** A text without this holds no secret name, not even an escaped one. */
const MAY_NAME_SECRET = new RegExp(`${ANYWHERE}|${AT_THE_END}|\\\\u00[2-7]`, 'i');

// None of these reads a character twice, whatever the text.
const OWN_TOKEN = /(?<![\w-])(?:eyJ[\w-]{8,}\.[\w.-]*|ow_[\da-f]{9,}|whsec_[\w+/=]+)/g;
const URL_PASSWORD = /(:\/\/[^\s/:@"]*:)([^\s/@"]+)(?=@)/g;
const PARAMETER = /([?&]([^\s?&="]+)=)([^\s&"\\]+)/g;
const JSON_TOKEN = /"(?:[^"\\]+|\\.?)*"?|[{}[\]:,]|[^\s"{}[\]:,]+/gs;

/** Shorter values would be found in any answer by chance. */
const MIN_ECHO_LENGTH = 6;
const MAX_ECHOES = 20;

/** Takes the secrets out of one exchange. It remembers them, as the answer may repeat them. */
export class Redactor {
  private readonly found = new Set<string>();

  headers(headers: NodeJS.Dict<string | number | string[]>): Headers {
    const kept: Headers = {};
    for (const name in headers) {
      const value = headers[name];
      if (value === undefined) continue;
      kept[name] = isCredential(name) ? REDACTED : this.text(String(value));
    }
    return kept;
  }

  /** Any text: tokens are known by their shape, and the secrets in a URL by their place. */
  text(text: string): string {
    let kept = text.replace(OWN_TOKEN, REDACTED);
    if (kept.includes('@')) {
      kept = kept.replace(
        URL_PASSWORD,
        (_, start: string, value: string) => start + this.hide(value),
      );
    }
    if (!kept.includes('=')) return kept;
    return kept.replace(PARAMETER, (whole, start: string, name: string, value: string) =>
      isCredential(unescape(name)) ? start + this.hide(unescape(value)) : whole,
    );
  }

  /** JSON, or the start of it. All but the secrets stays as it was written. */
  json(text: string): string {
    return this.text(MAY_NAME_SECRET.test(text) ? this.withoutSecretMembers(text) : text);
  }

  /** Text of no known form goes whole if it names a secret, since that could be anywhere in it. */
  unstructured(text: string): string {
    return MAY_NAME_SECRET.test(text) ? REDACTED : this.text(text);
  }

  /** Takes out what was taken out before, as where an error quotes a value. */
  withoutEchoes(text: string): string {
    if (this.found.size > MAX_ECHOES) return text && REDACTED;
    let kept = text;
    for (const secret of this.found) kept = kept.replaceAll(secret, REDACTED);
    return kept;
  }

  private hide(secret: string): string {
    if (secret.length >= MIN_ECHO_LENGTH && secret !== REDACTED) this.found.add(secret);
    return REDACTED;
  }

  private withoutSecretMembers(text: string): string {
    let kept = '';
    let copiedTo = 0;
    const replace = (start: number, end: number, value: string): void => {
      kept += text.slice(copiedTo, start) + JSON.stringify(value);
      copiedTo = end;
    };

    let previous = '';
    let secret: { start?: number; depth: number } | undefined;
    for (const { 0: token, index } of text.matchAll(JSON_TOKEN)) {
      if (secret) {
        const start = (secret.start ??= index);
        if (token === '{' || token === '[') secret.depth++;
        else if (token === '}' || token === ']') secret.depth--;
        else if (start === index && token.startsWith('"')) this.hide(token.slice(1, -1));
        if (secret.depth > 0) continue;
        if (!/^(?:null|true|false|"")$/.test(token)) replace(start, index + token.length, REDACTED);
        secret = undefined;
      } else if (token === ':' && SECRET_NAME.test(unquoted(previous))) {
        secret = { depth: 0 };
      } else if (/^"[{[]/.test(token) && MAY_NAME_SECRET.test(token)) {
        // JSON inside a string, as the key routes show a stored answer.
        const inner = unquoted(token);
        const redacted = inner === token ? REDACTED : this.withoutSecretMembers(inner);
        if (redacted !== inner) replace(index, index + token.length, redacted);
      }
      previous = token;
    }
    if (secret?.start !== undefined) replace(secret.start, text.length, REDACTED);
    return kept + text.slice(copiedTo);
  }
}

function isCredential(name: string): boolean {
  return SECRET_NAME.test(name) || CREDENTIAL_NAME.test(name);
}

/** A string that was cut short comes back as it is. */
function unquoted(token: string): string {
  try {
    return String(JSON.parse(token));
  } catch {
    return token;
  }
}
