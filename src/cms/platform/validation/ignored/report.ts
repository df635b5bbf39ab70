import type { FieldError } from '../../errors/validation-failed.js';
import type { Unknown } from './shape.js';
import { meantBy, plain } from './spelling.js';

const MAX_NAME_LENGTH = 100;
/** nginx keeps 4 KiB for all of an answer's headers. */
const MAX_HEADER_BYTES = 1024;
const MORE = '...';

const shorten = (path: string): string =>
  path.length > MAX_NAME_LENGTH ? path.slice(0, MAX_NAME_LENGTH) + MORE : path;

/** `encodeURIComponent` would throw on half a surrogate pair, and hide brackets. */
const escape = (path: string): string =>
  path.replace(/[^\w.$[\]-]+/g, (text) =>
    Buffer.from(text).toString('hex').toUpperCase().replace(/../g, '%$&'),
  );

/** The value of `X-Ignored-Input`: a list of percent-encoded names, which ends in `...` if it is cut. */
export function headerFor(ignored: readonly Unknown[], isCut: boolean): string {
  let list = '';
  for (const { path } of ignored) {
    const item = `${escape(shorten(path)) || '""'}, `;
    if (list.length + item.length + MORE.length > MAX_HEADER_BYTES) return list + MORE;
    list += item;
  }
  return isCut ? list + MORE : list.slice(0, -2);
}

export function refusalOf(unknown: Unknown, advice = adviceOn(unknown)): FieldError {
  const field = shorten(unknown.path);
  return { field, message: `${field} is not known here: ${advice}`, code: 'unknown_input' };
}

function adviceOn({ name, shape }: Unknown): string {
  if (shape.size === 0) return 'leave it out';
  if (shape.has('filters') && plain(name) === 'status') return 'write filters[_status]';
  const meant = meantBy(name, shape.keys());
  if (meant === undefined) return `the known names are ${[...shape.keys()].join(', ')}`;
  return `write ${meant === 'filters' ? 'filters[<field>]' : meant}`;
}
