import { useSyncExternalStore } from 'react';
import { AttemptKeeper } from '../../api/attempts.js';
import type { Api } from '../../api/client.js';
import { describeError } from '../../api/errors.js';
import { ApiError } from '../../api/http.js';
import { reloadQueries } from '../../api/queries.js';
import { warnBeforeUnload } from '../../lib/lifetime.js';
import { newKey } from '../../lib/new-key.js';
import { useWorkspace } from '../../session/workspace.js';
import { notify } from '../../ui/toasts.js';
import { uploadVia, type Uploaded } from './transfers.js';

/** Leaves some of the browser's six connections to the page. */
const AT_ONCE = 3;
/** The refusals that the same file would meet again. */
const FINAL_STATUSES = [400, 403, 413, 415, 422];

export interface Upload {
  readonly id: string;
  readonly file: File;
  readonly isPublic: boolean;
  readonly state: 'waiting' | 'sending' | 'failed' | 'refused';
  readonly progress: number;
  readonly problem?: string;
}

/** One user's uploads to one tenant. They go on while other pages are open. */
class UploadQueue {
  private uploads: readonly Upload[] = [];
  private readonly running = new Map<string, AbortController>();
  private readonly listeners = new Set<() => void>();

  constructor(
    private readonly owner: string,
    private readonly api: Api,
  ) {
    warnBeforeUnload(() => this.running.size > 0);
  }

  readonly list = (): readonly Upload[] => this.uploads;

  readonly subscribe = (listener: () => void): (() => void) => {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  };

  add(files: readonly File[], isPublic: boolean): void {
    const fresh = { isPublic, state: 'waiting', progress: 0 } as const;
    const added = files.map((file) => ({ id: newKey(), file, ...fresh }));
    const names = new Set(files.map(attemptName));
    // A file that is added again takes the place of its failed upload.
    const kept = this.uploads.filter(
      ({ file, problem }) => !problem || !names.has(attemptName(file)),
    );
    this.set([...kept, ...added]);
  }

  retry(id: string): void {
    this.change(id, { state: 'waiting', progress: 0, problem: undefined });
  }

  remove(id: string): void {
    this.running.get(id)?.abort();
    this.set(this.uploads.filter((upload) => upload.id !== id));
  }

  private change(id: string, change: Partial<Upload>): void {
    this.set(this.uploads.map((each) => (each.id === id ? { ...each, ...change } : each)));
  }

  private set(uploads: readonly Upload[]): void {
    this.uploads = uploads;
    for (const listener of this.listeners) listener();
    const next = uploads.find(({ state }) => state === 'waiting');
    if (next && this.running.size < AT_ONCE) void this.send(next);
  }

  private async send({ id, file, isPublic }: Upload): Promise<void> {
    const controller = new AbortController();
    const { signal } = controller;
    this.running.set(id, controller);
    this.change(id, { state: 'sending' });
    const onProgress = (progress: number): void => this.change(id, { progress });
    try {
      warnAbout(file, await this.store(file, isPublic, { signal, onProgress }));
      this.running.delete(id);
      this.remove(id);
    } catch (error) {
      this.running.delete(id);
      const isFinal = error instanceof ApiError && FINAL_STATUSES.includes(error.status);
      this.change(id, { state: isFinal ? 'refused' : 'failed', problem: describeError(error) });
      const isUnseen = this.listeners.size === 0 && !signal.aborted;
      if (isUnseen) notify(`${file.name} was not uploaded: see Media`, 'error');
    }
    // After a failure too, since only the response may have been lost.
    await reloadQueries();
  }

  /** An upload whose outcome is unknown is repeated under its key, so the file is stored once. */
  private async store(
    file: File,
    isPublic: boolean,
    options: { signal: AbortSignal; onProgress: (share: number) => void },
  ): Promise<Uploaded> {
    const attempts = new AttemptKeeper<boolean>(`upload.${this.owner}.${attemptName(file)}`);
    const send = (sentAsPublic: boolean): Promise<Uploaded> => {
      const via = uploadVia(file, { ...options, isPublic: sentAsPublic });
      const api: Api = (path, request) => this.api(path, { ...request, via });
      return attempts.send(api, { method: 'POST', path: '/media' }, sentAsPublic);
    };
    // A repeat must equal the first attempt, so a new choice of privacy is applied afterwards.
    const uploaded = await send(attempts.open?.sent ?? isPublic).catch((error: unknown) => {
      const isOtherFile = error instanceof ApiError && error.keyRefusal === 'parameters_mismatch';
      if (isOtherFile) return send(isPublic);
      throw error;
    });
    const [stored] = uploaded.body;
    if (stored.public !== isPublic) {
      await this.api(`/media/${stored.id}`, { method: 'PATCH', body: { public: isPublic } });
    }
    return uploaded;
  }
}

const attemptName = ({ size, name }: File): string => `${size}.${name}`;

function warnAbout({ name, type }: File, { body: [file], isReplay }: Uploaded): void {
  if (isReplay) notify(`Your earlier upload of ${name} had gone through, so it is stored once`);
  if (type.startsWith('image/') && file.content_type === 'application/octet-stream') {
    const advice = 'It may be cut off or damaged: export it again, and replace it.';
    notify(`${name} was stored, but it can’t be shown as a picture. ${advice}`, 'warning');
  }
}

const queues = new Map<string, UploadQueue>();

function queueOf(owner: string, api: Api): UploadQueue {
  const queue = queues.get(owner) ?? new UploadQueue(owner, api);
  queues.set(owner, queue);
  return queue;
}

export function useUploads(): { uploads: readonly Upload[]; queue: UploadQueue } {
  const { api, user, tenantId } = useWorkspace();
  const queue = queueOf(`${user.id}.${tenantId}`, api);
  return { uploads: useSyncExternalStore(queue.subscribe, queue.list), queue };
}
