import { ApiError } from './http.js';

const BY_KEY_REFUSAL: Partial<Record<string, string>> = {
  in_progress: 'Your earlier attempt is still running. Wait a moment, and try again.',
  store_unavailable: 'The server can’t save this right now, and nothing changed. Try again soon.',
  answer_not_kept: 'Your earlier attempt went through. Reload the page to see it.',
};

const BY_STATUS: Partial<Record<number, string>> = {
  412: 'Someone else has changed this since you opened it. Look it over, and try again.',
  429: 'There have been too many requests. Wait a moment, and try again.',
  500: 'Something went wrong on the server. Try again, and tell an admin if it goes on.',
};

/** The API speaks to programmers. These rules put its phrases in the words of the console. */
const REWORDINGS: readonly (readonly [RegExp, string])[] = [
  [/^validation failed: /, ''],
  [/ \((see entry|on_delete is) [^)]*\)/, ''],
  [/ names \S+, which is not an entry.*/, ' links to a deleted entry. Remove that link'],
  [/ names \S+, which is not a file.*/, ' holds a deleted file. Choose another'],
  [/ must be unique, and another entry has this value/, ' is already used by another entry'],
  [/ must match (.*)/, ' does not have the form that the field requires ($1)'],
  [/ is not a field of .*/, ' is no longer a field'],
  [/^\S+ is (not|no longer) defined with_draft_publish/, 'This content type has drafts turned off'],
  [/^data would take the entry over .*/, 'The entry is too large to be saved. Shorten it'],
  [/^this needs the role .*/, 'Your role does not allow this. An admin can change your role'],
  [/, so it needs the action publish on .*/, ', and your role may not publish'],
  [
    /^a public file needs the action publish.*/,
    'Your role may not publish files, or change public ones',
  ],
  [/^([\w ]+) not found$/, 'This $1 no longer exists'],
  [/^(\w+) \S+ was deleted with this entry, and/, 'An entry of $1 was deleted with this one, and'],
  [/\. (Send alone: true|Send another value in data|Editors can get it with).*/, ''],
  [/^q must/, 'A search must'],
];

/** An error, or a message of the API, as a sentence for the people who use the console. */
export function describeError(error: unknown): string {
  const known =
    error instanceof ApiError &&
    (BY_KEY_REFUSAL[error.keyRefusal ?? ''] ?? BY_STATUS[error.status]);
  if (known) return known;
  const message = error instanceof Error ? error.message : String(error);
  const sentence = REWORDINGS.reduce((text, rule) => text.replace(...rule), message).replace(
    /^[a-z][a-z_]*(?=\s)/,
    (subject) => subject.charAt(0).toUpperCase() + subject.slice(1).replaceAll('_', ' '),
  );
  return /[.!?]$/.test(sentence) ? sentence : `${sentence}.`;
}
