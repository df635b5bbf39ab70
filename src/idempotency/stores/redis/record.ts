import type { RequestDigest, StoredAnswer } from '../../ports/model.js';
import type { KeyRecord, KeySummary } from '../../ports/idempotency-store.js';
import { escapeText, unescapeText } from './escaping.js';

/*
 * A record is one Redis string: a head of fixed size, which the scripts write; a label of
 * `<user> <method> <path> <fingerprint>\n`; then the owner token or, once finished, the payload.
 */
export const RECORD_VERSION = 1;
/** The head for Lua's `struct`: version, status (0 while running), replays, created, expires. */
export const HEAD_FORMAT = '>BHI4dd';
export const HEAD_OFFSET = { status: 1, replays: 3, created: 7, expires: 15 } as const;
export const HEAD_BYTES = 23;

const NEWLINE = 0x0a;
const LABEL_PARTS = 4;

export function writeLabel(userId: string, { method, path, fingerprint }: RequestDigest): string {
  const request = `${escapeText(method)} ${escapeText(path)} ${escapeText(fingerprint)}`;
  return `${escapeText(userId)} ${request}\n`;
}

/** Reads a record, or one that is cut off after its label. */
export class RecordReader {
  readonly userId: string;
  readonly request: RequestDigest;
  private readonly labelEnd: number;

  constructor(private readonly bytes: Buffer) {
    if (bytes[0] !== RECORD_VERSION) throw new Error('a record in Redis has an unknown version');
    this.labelEnd = bytes.indexOf(NEWLINE, HEAD_BYTES);
    const label = bytes.toString('utf8', HEAD_BYTES, this.labelEnd).split(' ');
    if (label.length !== LABEL_PARTS) throw new Error('a record in Redis is damaged');
    const [userId = '', method = '', path = '', fingerprint = ''] = label.map(unescapeText);
    this.userId = userId;
    this.request = { method, path, fingerprint };
  }

  get answer(): StoredAnswer | undefined {
    const status = this.bytes.readUInt16BE(HEAD_OFFSET.status);
    return status === 0 ? undefined : { status, payload: this.bytes.subarray(this.labelEnd + 1) };
  }

  /** Undefined once the key is finished. */
  get owner(): string | undefined {
    return this.answer ? undefined : this.bytes.toString('utf8', this.labelEnd + 1);
  }

  get createdMicros(): number {
    return this.bytes.readDoubleBE(HEAD_OFFSET.created);
  }

  toSummary(tenantId: string, key: string): KeySummary {
    const { userId, request, answer, bytes } = this;
    return {
      tenantId,
      userId,
      key,
      method: request.method,
      path: request.path,
      ...(answer && { status: answer.status }),
      replayCount: bytes.readUInt32BE(HEAD_OFFSET.replays),
      createdAt: Math.floor(this.createdMicros / 1000),
      expiresAt: Math.floor(bytes.readDoubleBE(HEAD_OFFSET.expires) / 1000),
    };
  }

  toRecord(tenantId: string, key: string): KeyRecord {
    const { answer } = this;
    return { ...this.toSummary(tenantId, key), ...(answer && { answer }) };
  }
}
