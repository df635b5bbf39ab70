import { Injectable, type CanActivate, type ExecutionContext } from '@nestjs/common';
import type { Request, Response } from 'express';
import { Catalog } from '../../content-types/catalog/catalog.js';
import { Staging } from '../../media/storage/staging.js';
import type { FormFields } from '../../media/upload/form-values.js';
import { receiveUpload } from '../../media/upload/upload.guard.js';
import { Config } from '../../platform/config/config.js';
import { contextOf, type CallerContext } from '../../platform/context/caller-context.js';
import { assertMay, rightsOf } from '../../platform/context/rights.js';
import { ValidationFailed } from '../../platform/errors/validation-failed.js';
import { SizeLimit } from '../../platform/http/body/size-limit.js';
import { assertKnown, membersOf } from '../../platform/validation/known-input.js';
import { MAX_FILE_BYTES } from '../files/sheet.js';
import { ImportOptionsDto } from './import.dto.js';

const SIZE = new SizeLimit(MAX_FILE_BYTES, 'the limit of an import');

export const IMPORT_OPTIONS = membersOf(ImportOptionsDto);

/** For middleware, which runs before a route is known. */
export function isImport({ method, path }: Request): boolean {
  return method === 'POST' && /^\/api\/(v1\/content|admin\/entries)\/[^/]+\/import\/?$/i.test(path);
}

/** Receives an import's file before its key is claimed, and leaves its options in the request's body. */
@Injectable()
export class ImportGuard implements CanActivate {
  constructor(
    private readonly config: Config,
    private readonly catalog: Catalog,
    private readonly staging: Staging,
  ) {}

  async canActivate(host: ExecutionContext): Promise<true> {
    const http = host.switchToHttp();
    const request = http.getRequest<Request>();
    const context = contextOf(request) as CallerContext;
    const name = String(request.params.type);
    // Each row needs the right for what it does. Here a caller with neither is refused.
    const mayUpdate =
      rightsOf(context, name, 'own').actions.has('update') &&
      context.actions?.includes('update') !== false;
    if (!mayUpdate) assertMay(context, name, 'create');
    await this.catalog.get(context, name);

    const limits = { size: SIZE, stallMs: this.config.get('STALL_TIMEOUT') };
    const { upload, files, fields } = await receiveUpload(
      request,
      http.getResponse<Response>(),
      this.staging,
      limits,
    );
    if (files.length !== 1) {
      const message =
        'file must be sent once, as a part with a filename, as by curl -F file=@products.csv';
      throw ValidationFailed.of('file', 'required', message);
    }
    upload.files = files.map((file) => ({ ...file, altText: '', isPublic: false }));
    request.body = optionsIn(fields, request.query);
    return true;
  }
}

/** An empty option, as a form sends it, is none. */
function optionsIn(fields: FormFields, query: Request['query']): Record<string, string> {
  assertKnown([...fields.keys()], ['file', ...IMPORT_OPTIONS]);
  const options: Record<string, string> = {};
  for (const name of IMPORT_OPTIONS) {
    const given = [fields.get(name) ?? [], (query[name] ?? []) as string | string[]].flat();
    const [value = '', other] = new Set(given.map((text) => text.trim()));
    if (other !== undefined)
      throw ValidationFailed.of(name, 'invalid_value', `${name} must be sent once`);
    // A bare `?dry_run` must not be taken for a real run.
    if (value || (name === 'dry_run' && given.length > 0)) options[name] = value || 'true';
  }
  return options;
}
