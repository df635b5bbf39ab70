import { createParamDecorator, Injectable, ServiceUnavailableException } from '@nestjs/common';
import type { CanActivate, ExecutionContext } from '@nestjs/common';
import type { Request, Response } from 'express';
import { Config } from '../../platform/config/config.js';
import { SizeLimit } from '../../platform/http/body/size-limit.js';
import { Staging } from '../storage/staging.js';
import { describeFiles, type StagedFile, type UploadedFile } from './form-values.js';
import { MultipartBody, type Form, type FormLimits } from './multipart.js';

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
    // No client receives this, but a 5xx leaves the key free for the retry.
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

const uploads = new WeakMap<Request, StagedUpload>();

export function uploadOf(request: Request): StagedUpload {
  const upload = uploads.get(request);
  if (!upload) throw new Error('This route needs UploadGuard');
  return upload;
}

/** Stages a request's multipart body, for a guard that then describes `upload.files`. */
export async function receiveUpload(
  request: Request,
  response: Response,
  staging: Staging,
  limits: FormLimits,
): Promise<Form & { upload: StagedUpload }> {
  const closed = new Promise((resolve) => response.once('close', resolve));
  const form = await new MultipartBody(request, staging, limits).read(response);
  const upload = new StagedUpload(staging, form.files);
  // A replay or a refusal never reaches the handler.
  void closed.then(() => upload.discardUnlessTaken());
  uploads.set(request, upload);
  return { ...form, upload };
}

/** Injects what {@link UploadGuard} has received. */
export const Upload = createParamDecorator((_data: unknown, host: ExecutionContext) =>
  uploadOf(host.switchToHttp().getRequest<Request>()),
);

/**
 * Receives an upload. As a guard it runs before the key is claimed, so the key is compared with the
 * whole content, and a sender who is slow or cut off holds neither a key nor a transaction.
 */
@Injectable()
export class UploadGuard implements CanActivate {
  private readonly limits: FormLimits;

  constructor(
    config: Config,
    private readonly staging: Staging,
  ) {
    this.limits = {
      size: new SizeLimit(config.get('MEDIA_MAX_UPLOAD_BYTES'), 'MEDIA_MAX_UPLOAD_BYTES'),
      stallMs: config.get('STALL_TIMEOUT'),
    };
  }

  async canActivate(host: ExecutionContext): Promise<true> {
    const http = host.switchToHttp();
    const [request, response] = [http.getRequest<Request>(), http.getResponse<Response>()];
    const { upload, files, fields } = await receiveUpload(
      request,
      response,
      this.staging,
      this.limits,
    );
    upload.files = describeFiles(files, fields);
    request.body = Object.fromEntries(fields);
    return true;
  }
}
