import { ServiceUnavailableException } from '@nestjs/common';
import type { Staging } from '../storage/staging.js';
import type { StagedFile, UploadedFile } from './upload.model.js';

/** A request's files. They last until its client has gone or, once taken, until the taker is done. */
export class StagedUpload {
  files: UploadedFile[] = [];
  private state: 'waiting' | 'taken' | 'discarded' = 'waiting';

  constructor(
    private readonly staging: Staging,
    private readonly staged: StagedFile[],
  ) {}

  /** What a repeat must match. Keys in use hold its digest, so its shape must not change. */
  get content(): unknown {
    return this.files.map((file) => [file.filename, file.sha256, file.altText, file.isPublic]);
  }

  async take<T>(use: (files: UploadedFile[]) => Promise<T>): Promise<T> {
    // Nobody hears it, but as a 5xx it leaves the key free for the retry.
    if (this.state !== 'waiting') throw new ServiceUnavailableException('the client has gone');
    this.state = 'taken';
    return use(this.files).finally(() => this.discard());
  }

  async discardUnlessTaken(): Promise<void> {
    if (this.state === 'waiting') await this.discard();
  }

  private async discard(): Promise<void> {
    this.state = 'discarded';
    await Promise.all(this.staged.map(({ path }) => this.staging.discard(path)));
  }
}
