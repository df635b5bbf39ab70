import { Injectable, StreamableFile } from '@nestjs/common';
import type { CallHandler, ExecutionContext, NestInterceptor } from '@nestjs/common';
import type { Response } from 'express';
import { mergeMap, type Observable } from 'rxjs';
import { isRecord } from '../../content-types/values/json.js';
import { TOTAL_COUNT, tagRead, watcherOf } from '../../platform/http/conditional-read.js';
import { isRead } from '../../platform/http/request.js';
import { readTag } from '../../platform/http/versions.js';
import { Yielder } from '../../platform/yielder.js';
import { inBatches } from '../storage/batches.js';
import { JsonText } from './json-text.js';

const CONTENT_TYPE = 'application/json; charset=utf-8';
const MAX_LENGTH_IN_ONE_GO = 2 ** 20;

/** Sends responses that hold {@link JsonText} without parsing it, and tags reads and single entries. */
@Injectable()
export class JsonTextInterceptor implements NestInterceptor {
  intercept(host: ExecutionContext, next: CallHandler<unknown>): Observable<unknown> {
    const response = host.switchToHttp().getResponse<Response>();
    return next.handle().pipe(mergeMap((result) => toBody(result, response)));
  }
}

async function toBody(
  result: unknown,
  response: Response,
): Promise<string | StreamableFile | undefined> {
  if (result === undefined) return undefined;
  const text = JsonText.of(result);
  const length = text.pieces.reduce((sum, piece) => sum + piece.length, 0);
  const body = length > MAX_LENGTH_IN_ONE_GO ? await encode(text) : text.toString();
  if (isRead(response.req)) {
    const digest = await readTag(versionOf(result), body);
    // The total can change while the page stays the same.
    const total = response.get(TOTAL_COUNT);
    const tag = total ? `${digest.slice(0, -1)}-${total}"` : digest;
    await watcherOf(response)?.(tag, body);
    if (tagRead(response, tag)) return undefined;
  } else if (versionOf(result) !== undefined) {
    response.setHeader('ETag', await readTag(versionOf(result), body));
  }
  response.setHeader('Content-Type', CONTENT_TYPE);
  return typeof body === 'string' ? body : new StreamableFile(body);
}

const versionOf = (result: unknown): number | undefined =>
  isRecord(result) && typeof result.version === 'number' ? result.version : undefined;

async function encode({ pieces }: JsonText): Promise<Buffer> {
  const yielder = new Yielder();
  const batches = [...inBatches(pieces, (piece) => piece.length)];
  let size = 0;
  for (const batch of batches) {
    for (const piece of batch) size += Buffer.byteLength(piece);
    await yielder.yieldIfDue();
  }
  const bytes = Buffer.alloc(size);
  let written = 0;
  for (const batch of batches) {
    for (const piece of batch) written += bytes.write(piece, written);
    await yielder.yieldIfDue();
  }
  return bytes;
}
