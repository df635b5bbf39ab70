import { hash, subtle } from 'node:crypto';
import { createParamDecorator, PreconditionFailedException } from '@nestjs/common';
import type { ExecutionContext } from '@nestjs/common';
import { ApiHeader } from '@nestjs/swagger';
import type { Request } from 'express';

/** The versions that a write may replace. Undefined if it sets no condition. */
export type ExpectedVersions = readonly number[] | 'any' | undefined;

/** A proxy that compresses makes a tag weak, and people leave out the quotes or the digest. */
const VERSION_TAG = /^(?:W\/)?"?(\d{1,15})(?:-[\w-]*)?"?$/;

const DIGEST_BYTES = 12;

/** An `ETag`. The digest tells apart answers of one version, such as populated ones. */
export function versionTag(version: number, answer: string | Buffer): string {
  return `"${version}-${digestOf(answer)}"`;
}

/**
 * The same for a read, with a large answer hashed off the event loop. One that has no version, such
 * as a list, gets a tag that no `If-Match` takes for one.
 */
export async function readTag(
  version: number | undefined,
  answer: string | Buffer,
): Promise<string> {
  const digest =
    typeof answer === 'string'
      ? digestOf(answer)
      : Buffer.from(await subtle.digest('SHA-256', answer)).toString('base64url', 0, DIGEST_BYTES);
  return `"${version ?? 'c'}-${digest}"`;
}

function digestOf(answer: string | Buffer): string {
  return hash('sha256', answer, 'buffer').toString('base64url', 0, DIGEST_BYTES);
}

/** A tag that this server didn't make matches no version. */
export function readIfMatch(header: string | undefined): ExpectedVersions {
  if (header === undefined) return undefined;
  if (header === '*') return 'any';
  return header.split(',').flatMap((tag) => {
    const version = VERSION_TAG.exec(tag.trim())?.[1];
    return version === undefined ? [] : [Number(version)];
  });
}

/** Throws the 412. `version` is undefined for what doesn't exist. Call it under the write's lock. */
export function assertVersion(
  expected: ExpectedVersions,
  version: number | undefined,
  resource: string,
): void {
  if (expected === undefined) return;
  if (version === undefined) throw new PreconditionFailedException(`the ${resource} doesn't exist`);
  if (expected === 'any' || expected.includes(version)) return;
  throw new PreconditionFailedException(
    expected.length === 0
      ? `If-Match must be the ${resource}'s ETag, or its version as in "${version}"`
      : `the ${resource} has changed: it is at version ${version}, not ${expected.join(' or ')}`,
  );
}

export const ApiIfMatch = ApiHeader({
  name: 'If-Match',
  description: 'The `ETag` or the `version` that was read. If there is a newer one: 412.',
  required: false,
});

/** Injects the request's `ExpectedVersions`, and lists the header in the API reference. */
export const IfMatch = createParamDecorator(
  (_data: unknown, host: ExecutionContext) =>
    readIfMatch(host.switchToHttp().getRequest<Request>().headers['if-match']),
  [
    (target, key = ''): void => {
      ApiIfMatch(target, key, Object.getOwnPropertyDescriptor(target, key) ?? {});
    },
  ],
);
