import { route, type Api } from '../../../api/client.js';
import type { ContentType } from '../../../api/types.js';
import type { Ask } from '../../../ui/question.js';
import { notify } from '../../../ui/toasts.js';

export interface PrivateFile {
  readonly id: string;
  readonly filename: string;
}

/** The private files that the entry at `path` shows, with its draft. */
export const readPrivateFiles = (api: Api, path: string): Promise<PrivateFile[]> =>
  api(`${path}/private-files`);

export function describePrivateFiles(files: readonly PrivateFile[]): string {
  const names = new Set(files.map(({ filename }) => filename));
  return `Readers who don’t sign in can’t see ${[...names].join(', ')}.`;
}

/** Asks what to do about any private file, and gives whether to go on and publish. */
export async function confirmPrivateFiles(api: Api, path: string, ask: Ask): Promise<boolean> {
  const files = await readPrivateFiles(api, path);
  if (files.length === 0) return true;
  const choice = await ask({
    title: 'This entry shows private files',
    description: describePrivateFiles(files),
    decline: 'Don’t publish',
    choices: { anyway: 'Publish anyway', open: 'Make public and publish' },
  });
  for (const id of choice === 'open' ? new Set(files.map((file) => file.id)) : []) {
    await api(route`/media/${id}`, { method: 'PATCH', body: { public: true } });
  }
  return choice !== undefined;
}

/** For a write that has gone live in one step. It has succeeded, whether or not this read does. */
export async function warnOfPrivateFiles(api: Api, type: ContentType, path: string): Promise<void> {
  if (!type.public_read && !type.with_draft_publish) return;
  const files = await readPrivateFiles(api, path).catch(() => []);
  if (files.length > 0)
    notify(`${describePrivateFiles(files)} Change that under Media.`, 'warning');
}
