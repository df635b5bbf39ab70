import { randomUUID } from 'node:crypto';
import { open, statfs, unlink, type FileHandle } from 'node:fs/promises';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { BadRequestException, PayloadTooLargeException } from '@nestjs/common';
import { comparableBody, StreamedBody, TOO_LARGE } from '../../core/parameters.js';
import type { ComparableBody } from '../../core/parameters.js';

export interface BodyLimits {
  /** A larger body is not compared. */
  readonly compared: number;
  /** A larger body that no parser has read waits for its route in a temporary file. */
  readonly inMemory: number;
}

/** Reads a body that nobody has read yet, and leaves the request so that its route still can. */
export async function readAhead(
  request: IncomingMessage,
  response: ServerResponse,
  limits: BodyLimits,
): Promise<ComparableBody> {
  const type = request.headers['content-type'] ?? '';
  const start = await peek(request, limits.inMemory);
  if (start.length <= limits.inMemory) return comparableBody(start, type);
  if (start.length > limits.compared) return TOO_LARGE;

  const body = new StreamedBody(type);
  if (hasArrived(request, request.readableLength)) body.add(await peek(request, Infinity));
  else await spool(request, response, body);
  return body.end();
}

/** Reads an unread body to its end, or to just past `maxBytes`, and puts it back. */
function peek(request: IncomingMessage, maxBytes: number): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let size = 0;
    const stop = (): void => void request.off('readable', collect).off('close', abort);
    const abort = (): void => {
      stop();
      reject(cutShort());
    };
    // Never reads an empty buffer: that would end the stream before the route has seen it.
    const collect = (): boolean => {
      while (request.readableLength > 0) {
        const chunk = request.read() as Buffer;
        chunks.push(chunk);
        size += chunk.length;
      }
      if (size <= maxBytes && !hasArrived(request, size)) return false;
      stop();
      const bytes = Buffer.concat(chunks);
      if (size > 0) request.unshift(bytes);
      resolve(bytes);
      return true;
    };
    // The HTTP parser may be part way through a packet that holds the body's end.
    setImmediate(() => {
      if (request.destroyed) abort();
      else if (!collect()) request.on('readable', collect).on('close', abort);
    });
  });
}

/** HTTP/2's `complete` is only true once the body has been read, which is too late to put it back. */
function hasArrived(request: IncomingMessage & { stream?: Readable }, size: number): boolean {
  if (request.complete || request.stream?.readableEnded) return true;
  return size >= Number(request.headers['content-length']);
}

/** Receives the body into a temporary file, and makes that file the request's source. */
async function spool(
  request: IncomingMessage,
  response: ServerResponse,
  body: StreamedBody,
): Promise<void> {
  const source = divert(request);
  let file: FileHandle | undefined;
  try {
    const path = join(tmpdir(), `onceward-${randomUUID()}`);
    file = await open(path, 'wx+', 0o600);
    // Without a name, the file is gone when it is closed, even if the process is killed.
    await unlink(path);
    const { bavail, bsize } = await statfs(tmpdir());
    // The route's own limit on uploads can't act yet, so this one keeps the disk from filling.
    const maxBytes = Math.floor((bavail * bsize) / 2);
    let size = 0;
    for await (const chunk of source as AsyncIterable<Buffer>) {
      size += chunk.length;
      if (size > maxBytes || Number(request.headers['content-length']) > maxBytes) {
        const error = `request body too large to compare (max ${maxBytes} bytes)`;
        throw new PayloadTooLargeException({ error });
      }
      body.add(chunk);
      await file.appendFile(chunk);
    }
    if (request.destroyed || response.destroyed) throw cutShort();
  } catch (error) {
    // The rest of the body is dropped as it comes, so that the client can read the refusal.
    Reflect.deleteProperty(request, 'push');
    if (!(error instanceof BadRequestException)) request.resume()._read(0);
    await file?.close();
    throw error;
  }
  Reflect.deleteProperty(request, 'push');
  feed(request, response, file.createReadStream({ start: 0 }));
}

/**
 * Takes the request's place as the stream that the server pushes the body into. Reading the
 * request itself to its end would end it for the route too.
 */
function divert(request: IncomingMessage): Readable {
  const source = new Readable({ read: (size): void => request._read(size) });
  const abort = (): void => void source.destroy(cutShort());
  // An abort may come before anybody reads, and then the first read rejects with it.
  source.on('error', () => undefined);
  request.push = (chunk: unknown): boolean => source.push(chunk);
  request.once('close', abort).once('aborted', abort);
  if (request.destroyed) abort();
  source.unshift(request.read());
  return source;
}

/** Pushes the file into the request as fast as the route reads, and closes it when nobody will. */
function feed(request: IncomingMessage, response: ServerResponse, file: Readable): void {
  const { socket } = request;
  const abort = (error?: unknown): void => {
    file.destroy();
    request.destroy(error instanceof Error ? error : undefined);
  };
  request._read = (): void => void file.resume();
  file.on('data', (chunk) => request.push(chunk) || file.pause());
  file.once('end', () => request.push(null)).once('error', abort);
  request.once('close', () => file.destroy());
  response.once('close', () => {
    if (file.destroyed || request.readableFlowing === null) return void file.destroy();
    // A route may go on reading after it has answered, for as long as the connection lasts.
    if (socket.destroyed) return abort();
    socket.once('close', abort);
    file.once('close', () => socket.off('close', abort));
  });
}

function cutShort(): Error {
  return new BadRequestException('the request ended before its body was complete');
}
