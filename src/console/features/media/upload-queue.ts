import { useSyncExternalStore } from 'react';
import type { Api } from '../../api/client.js';
import { ApiError, describeError } from '../../api/http.js';
import { reloadQueries } from '../../api/queries.js';
import { newKey } from '../../lib/new-key.js';
import { useWorkspace } from '../../session/workspace.js';
import { notify } from '../../ui/toasts.js';
import { uploadFile } from './transfers.js';

/** Leaves some of the browser's six connections to the page. */
const AT_ONCE = 3;
/** The refusals that the same file would meet again. */
const FINAL_STATUSES = [400, 403, 413, 415, 422];

export interface Upload {
  /** Every attempt sends it, so a file whose answer was lost is not stored again. */
  readonly key: string;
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

  constructor(private readonly api: Api) {
    addEventListener('beforeunload', (event) => {
      if (this.running.size > 0) event.preventDefault();
    });
  }

  readonly list = (): readonly Upload[] => this.uploads;

  readonly subscribe = (listener: () => void): (() => void) => {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  };

  add(files: readonly File[], isPublic: boolean): void {
    const fresh = { isPublic, state: 'waiting', progress: 0 } as const;
    this.set([...this.uploads, ...files.map((file) => ({ key: newKey(), file, ...fresh }))]);
  }

  retry(key: string): void {
    this.change(key, { state: 'waiting', progress: 0, problem: undefined });
  }

  remove(key: string): void {
    this.running.get(key)?.abort();
    this.set(this.uploads.filter((upload) => upload.key !== key));
  }

  private change(key: string, change: Partial<Upload>): void {
    this.set(this.uploads.map((each) => (each.key === key ? { ...each, ...change } : each)));
  }

  private set(uploads: readonly Upload[]): void {
    this.uploads = uploads;
    for (const listener of this.listeners) listener();
    const next = uploads.find(({ state }) => state === 'waiting');
    if (next && this.running.size < AT_ONCE) void this.send(next);
  }

  private async send({ key, file, isPublic }: Upload): Promise<void> {
    const controller = new AbortController();
    const { signal } = controller;
    this.running.set(key, controller);
    this.change(key, { state: 'sending' });
    const onProgress = (progress: number): void => this.change(key, { progress });
    try {
      await uploadFile(this.api, file, { key, isPublic, signal, onProgress });
      this.running.delete(key);
      this.remove(key);
    } catch (error) {
      this.running.delete(key);
      const isFinal = error instanceof ApiError && FINAL_STATUSES.includes(error.status);
      this.change(key, { state: isFinal ? 'refused' : 'failed', problem: describeError(error) });
      const isUnseen = this.listeners.size === 0 && !signal.aborted;
      if (isUnseen) notify(`${file.name} was not uploaded: see Media`, 'error');
    }
    // Also after a failure, which may have been that of the answer alone.
    await reloadQueries();
  }
}

const queues = new Map<string, UploadQueue>();

function queueOf(owner: string, api: Api): UploadQueue {
  const queue = queues.get(owner) ?? new UploadQueue(api);
  queues.set(owner, queue);
  return queue;
}

export function useUploads(): { uploads: readonly Upload[]; queue: UploadQueue } {
  const { api, user, tenantId } = useWorkspace();
  const queue = queueOf(`${user.id}.${tenantId}`, api);
  return { uploads: useSyncExternalStore(queue.subscribe, queue.list), queue };
}
