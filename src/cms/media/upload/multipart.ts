import { createHash } from 'node:crypto';
import type { Readable } from 'node:stream';
import {
  BadRequestException,
  PayloadTooLargeException,
  UnsupportedMediaTypeException,
} from '@nestjs/common';
import busboy, { type Busboy } from 'busboy';
import type { Request, Response } from 'express';
import { messageOf } from '../../platform/errors/boot.error.js';
import { ValidationFailed } from '../../platform/errors/validation-failed.js';
import { assertTypeLength } from '../../platform/http/body/json-body.js';
import { watchArrival } from '../../platform/http/body/receive.js';
import type { SizeLimit } from '../../platform/http/body/size-limit.js';
import { storageFailed, type Staging } from '../storage/staging.js';
import { readFilename, type FormFields, type StagedFile } from './form-values.js';
import { PartCounter } from './part-counter.js';

const MAX_FILES = 100;
/** A field that is cut at this size is still too long to be taken for what was sent. */
const PARSER_LIMITS = { files: MAX_FILES, parts: 4 * MAX_FILES, fieldSize: 8192 };
/** Room for the fields, and for each part's boundary and headers. */
const FRAMING_BYTES = 1024 * 1024;

export interface Form {
  readonly files: StagedFile[];
  readonly fields: FormFields;
}

export interface FormLimits {
  /** Of the files together. */
  readonly size: SizeLimit;
  readonly stallMs: number;
}

/** One multipart body on its way to the staging folder. */
export class MultipartBody {
  private readonly parser: Busboy;
  private readonly counter: PartCounter;
  private readonly fields: FormFields = new Map();
  private readonly staged: Promise<StagedFile | undefined>[] = [];
  private partsRead = 0;
  private fileBytes = 0;
  private failure?: Error;

  constructor(
    private readonly request: Request,
    private readonly staging: Staging,
    private readonly limits: FormLimits,
  ) {
    if (this.isTooLarge(Number(request.headers['content-length']))) throw this.tooLarge();
    const { headers } = request;
    const type = multipartTypeOf(request);
    try {
      this.parser = busboy({ headers, limits: PARSER_LIMITS, defParamCharset: 'utf8' });
      this.counter = new PartCounter(type);
    } catch (error) {
      throw malformed(error);
    }
  }

  /** A refusal comes at once and leaves no file. What is sent after it is thrown away. */
  async read(response: Response): Promise<Form> {
    const { request, parser } = this;
    const tooMany = (what: string) => (): void =>
      this.fail(new PayloadTooLargeException(`an upload may have at most ${what}`));
    parser
      .on('file', (name, content, { filename }) => this.onFile(name, content, filename))
      .on('field', (name, value) => this.onField(name, value))
      .on('filesLimit', tooMany(`${PARSER_LIMITS.files} files`))
      .on('partsLimit', tooMany(`${PARSER_LIMITS.parts - 1} parts`))
      .on('error', (error) => this.fail(malformed(error)));

    let bodyBytes = 0;
    const count = (chunk: Buffer): void => {
      this.counter.see(chunk);
      if (this.isTooLarge((bodyBytes += chunk.length))) this.fail(this.tooLarge());
    };
    const stopWatching = watchArrival(request, response, this.limits.stallMs, (refusal) => {
      if (refusal) this.fail(refusal);
    });
    await new Promise((resolve) => request.on('data', count).pipe(parser).once('close', resolve));
    stopWatching();
    request.off('data', count).unpipe(parser).resume();
    if (this.partsRead !== this.counter.parts) {
      this.failure ??= malformed("a part's Content-Disposition or charset can't be read");
    }

    const files = (await Promise.all(this.staged)).filter((file) => file !== undefined);
    if (!this.failure) return { files, fields: this.fields };
    await Promise.all(files.map(({ path }) => this.staging.discard(path)));
    throw this.failure;
  }

  /** A charset that busboy doesn't know gives no value. */
  private onField(name = '', value?: string): void {
    if (value === undefined) return;
    this.partsRead++;
    this.fields.set(name, [...(this.fields.get(name) ?? []), value]);
  }

  private onFile(name = '', content: Readable, filename?: string): void {
    this.partsRead++;
    // The parser reports the same error, perhaps before anything reads the part.
    content.on('error', () => undefined);
    if (this.failure) return;
    const staging = this.stage(name, content, filename);
    const noFile = (error: unknown): undefined => {
      this.fail(error as Error);
    };
    this.staged.push(staging.catch(noFile));
  }

  private async stage(
    name: string,
    content: Readable,
    sentName?: string,
  ): Promise<StagedFile | undefined> {
    if (name !== 'file') {
      const message = `${name} is not known here: send each file in a part named file`;
      throw ValidationFailed.of(name, 'unknown_input', message);
    }
    const filename = readFilename(sentName);
    const digest = createHash('sha256');
    let size = 0;
    const measure = (chunk: Buffer): void => {
      digest.update(chunk);
      size += chunk.length;
      this.fileBytes += chunk.length;
      if (this.fileBytes > this.limits.size.bytes) throw this.tooLarge();
    };
    const path = await this.staging.write(tapped(content, measure)).catch((error: unknown) => {
      if (this.failure) throw this.failure;
      return storageFailed(error);
    });
    if (sentName !== undefined || size > 0) {
      return { filename, size, sha256: digest.digest('hex'), path };
    }
    // What a form sends for a file input that was left empty.
    await this.staging.discard(path);
    return undefined;
  }

  private fail(error: Error): void {
    this.failure ??= error;
    // Not in the midst of the chunk that the parser may be reading.
    process.nextTick(() => this.parser.destroy(error));
  }

  private tooLarge(): Error {
    return this.limits.size.refusal('the upload is');
  }

  private isTooLarge(bodyBytes: number): boolean {
    return bodyBytes > this.limits.size.bytes + FRAMING_BYTES;
  }
}

async function* tapped(content: Readable, see: (chunk: Buffer) => void): AsyncIterable<Buffer> {
  for await (const chunk of content as AsyncIterable<Buffer>) {
    see(chunk);
    yield chunk;
  }
}

function multipartTypeOf({ headers }: Request): string {
  const { 'content-type': type = '', 'content-encoding': encoding = 'identity' } = headers;
  if (!/^multipart\/form-data\b/i.test(type)) {
    throw new UnsupportedMediaTypeException('an upload must be sent as multipart/form-data');
  }
  assertTypeLength(type);
  if (encoding.toLowerCase() !== 'identity') {
    throw new UnsupportedMediaTypeException('an upload must be sent without a Content-Encoding');
  }
  return type;
}

function malformed(error: unknown): Error {
  return new BadRequestException(`the multipart body is cut off or malformed: ${messageOf(error)}`);
}
