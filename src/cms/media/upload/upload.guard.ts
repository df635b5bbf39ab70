import { createParamDecorator, Injectable } from '@nestjs/common';
import type { CanActivate, ExecutionContext } from '@nestjs/common';
import type { Request, Response } from 'express';
import { Config } from '../../platform/config/config.js';
import { SizeLimit } from '../../platform/http/body/size-limit.js';
import { Staging } from '../storage/staging.js';
import { describeFiles } from './form-values.js';
import { MultipartBody, type FormTerms } from './multipart.js';
import { StagedUpload } from './staged-upload.js';

const uploads = new WeakMap<Request, StagedUpload>();

export function uploadOf(request: Request): StagedUpload {
  const upload = uploads.get(request);
  if (!upload) throw new Error('This route needs UploadGuard');
  return upload;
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
  private readonly terms: FormTerms;

  constructor(
    config: Config,
    private readonly staging: Staging,
  ) {
    this.terms = {
      limit: new SizeLimit(config.get('MEDIA_MAX_UPLOAD_BYTES'), 'MEDIA_MAX_UPLOAD_BYTES'),
      stallMs: config.get('STALL_TIMEOUT'),
    };
  }

  async canActivate(host: ExecutionContext): Promise<true> {
    const http = host.switchToHttp();
    const [request, response] = [http.getRequest<Request>(), http.getResponse<Response>()];
    const closed = new Promise((resolve) => response.once('close', resolve));
    const body = new MultipartBody(request, this.staging, this.terms);
    const { files, fields } = await body.read(response);

    const upload = new StagedUpload(this.staging, files);
    // A replay or a refusal never reaches the handler.
    void closed.then(() => upload.discardUnlessTaken());
    upload.files = describeFiles(files, fields);
    uploads.set(request, upload);
    request.body = Object.fromEntries(fields);
    return true;
  }
}
