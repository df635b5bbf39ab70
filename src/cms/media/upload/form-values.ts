import { ValidationFailed } from '../../platform/errors/validation-failed.js';
import { assertKnown } from '../../platform/validation/known-input.js';
import { findUnstorableText } from '../../platform/validation/storable-text.js';
import { MAX_ALT_TEXT_LENGTH, MAX_FILENAME_LENGTH } from '../media.dto.js';

/** A file that has arrived whole, and waits on the local disk. */
export interface StagedFile {
  readonly filename: string;
  readonly size: number;
  readonly sha256: string;
  readonly path: string;
}

export interface UploadedFile extends StagedFile {
  readonly altText: string;
  readonly isPublic: boolean;
  /** Of a file that is imported. */
  readonly createdAt?: string;
}

/** A multipart body's text parts, by name and in order. */
export type FormFields = Map<string, string[]>;

/** Gives each file its `alt_text` and `public`, which may come before the files or after them. */
export function describeFiles(files: StagedFile[], fields: FormFields): UploadedFile[] {
  if (files.length === 0 || fields.get('file')?.some(Boolean)) {
    const message = 'file must be sent as a part with a filename, as by curl -F file=@photo.jpg';
    throw ValidationFailed.of('file', 'required', message);
  }
  assertKnown([...fields.keys()], ['file', 'alt_text', 'public']);
  const valueOf = (name: string, at: number): string => {
    const values = fields.get(name) ?? [''];
    if (values.length === 1 || values.length === files.length) return values[at] ?? values[0] ?? '';
    const message = `${name} must be sent once, or once for each file, not ${values.length} times`;
    throw ValidationFailed.of(name, 'invalid_value', message);
  };
  return files.map((file, at) => ({
    ...file,
    altText: checkedText('alt_text', valueOf('alt_text', at), MAX_ALT_TEXT_LENGTH),
    isPublic: readPublic(valueOf('public', at)),
  }));
}

/** The name as its sender had it. The parser has already dropped any folders from it. */
export function readFilename(sent = ''): string {
  // Browsers and curl write these three so, and leave every other percent sign as it is.
  const name = sent.replace(/%(22|0D|0A)/g, decodeURIComponent).replace(/\p{Cc}/gu, ' ');
  return name.trim() ? checkedText('filename', name, MAX_FILENAME_LENGTH) : 'file';
}

/** A checkbox sends `on`, and Python sends `True`. */
function readPublic(text: string): boolean {
  if (/^(true|1|yes|on)$/i.test(text.trim())) return true;
  if (/^(false|0|no|off|)$/i.test(text.trim())) return false;
  throw ValidationFailed.of('public', 'invalid_type', 'public must be true or false');
}

function checkedText(field: string, text: string, most: number): string {
  const unstorable = findUnstorableText(text, field);
  if (unstorable) throw new ValidationFailed([unstorable]);
  if (Array.from(text).length <= most) return text;
  throw ValidationFailed.of(field, 'too_long', `${field} must have at most ${most} characters`);
}
