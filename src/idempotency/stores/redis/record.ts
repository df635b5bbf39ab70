import type { KeyRecord, KeySummary } from '../../ports/idempotency-store.js';
import type { RequestDigest, ScopedKey, StoredAnswer } from '../../ports/model.js';

export const DEFAULT_KEYSPACE = 'idem';

/** `further` is Redis's name for the index of qualified members. */
const INDEXES = ['created', 'running', 'queue', 'early', 'further'];

/**
 * Names one tenant's Redis keys. They share a hash tag, so a script may use them together on a
 * Cluster. A record is named by its `member`, which is also what the indexes hold: the bare key
 * for the first user who sends it, and for any other the key qualified by a space and the user.
 */
export class KeyNames {
  /** The first `KEYS` of every script. */
  readonly indexes: readonly string[];
  private readonly prefix: string;

  constructor(keyspace: string, tenantId: string) {
    // An empty hash tag is no hash tag, and no escaped text is a lone `%`.
    this.prefix = `${keyspace}:{${escapeText(tenantId) || '%'}}:`;
    this.indexes = INDEXES.map((index) => this.prefix + index);
  }

  record(member: string): string {
    return `${this.prefix}k:${member}`;
  }

  /** The two names that the key's record may have. */
  ofKey({ key, userId }: ScopedKey): [bare: string, qualified: string] {
    const bare = this.record(escapeText(key));
    return [bare, `${bare} ${escapeText(userId)}`];
  }
}

export function keyOfMember(member: string): string {
  return unescapeText(member.split(' ', 1).join(''));
}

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

/** Controls and space (our separators), hash tag braces, `%`, and what UTF-8 can't carry. */
const RESERVED = /[\0- %{}\p{Surrogate}]/u;
const EVERY_RESERVED = new RegExp(RESERVED, 'gu');

/** Writes each reserved character as `%` and four hex digits, so that no two texts meet. */
export function escapeText(text: string): string {
  if (!RESERVED.test(text)) return text;
  return text.replace(
    EVERY_RESERVED,
    (character) => `%${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

function unescapeText(escaped: string): string {
  if (!escaped.includes('%')) return escaped;
  return escaped.replace(/%([0-9a-f]{4})/g, (_, hex: string) =>
    String.fromCharCode(parseInt(hex, 16)),
  );
}
