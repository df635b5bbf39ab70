import { createReadStream } from 'node:fs';
import { open } from 'node:fs/promises';
import { createInterface } from 'node:readline';
import { Readable, pipeline } from 'node:stream';
import { json } from 'node:stream/consumers';
import { getHeapStatistics } from 'node:v8';
import { createGunzip } from 'node:zlib';
import { extract } from 'tar-stream';
import { messageOf } from '../../platform/errors/boot.error.js';

interface Localizable {
  pluginOptions?: { i18n?: { localized?: boolean } };
}

export interface Attribute extends Localizable {
  type: string;
  required?: boolean;
  unique?: boolean;
  private?: boolean;
  default?: unknown;
  enum?: string[];
  min?: number;
  max?: number;
  minLength?: number;
  maxLength?: number;
  regex?: string;
  targetField?: string;
  customField?: string;
  multiple?: boolean;
  repeatable?: boolean;
  component?: string;
  components?: string[];
  relation?: string;
  target?: string;
  mappedBy?: string;
}

/** A content type or a component. */
export interface Model extends Localizable {
  uid: string;
  modelType: 'contentType' | 'component';
  modelName: string;
  kind?: 'collectionType' | 'singleType';
  info?: { displayName?: string };
  options?: { draftAndPublish?: boolean };
  attributes: Record<string, Attribute>;
}

/** One version of a document in one locale, or one object of a component. It has no links. */
export type Row = Record<string, unknown> & { id: number };

interface LinkEnd {
  type: string;
  ref: number | string;
  field?: string;
  pos?: number | null;
}

export interface Link {
  left: LinkEnd;
  right: LinkEnd;
}

/** All of an export but the bytes of its files. */
export interface StrapiExport {
  version: string;
  models: Map<string, Model>;
  /** By the model's uid. */
  rows: Map<string, Row[]>;
  links: Link[];
  defaultLocale?: string;
  /** The names of the files under `assets/uploads`. */
  uploads: Set<string>;
}

const UPLOADS = 'assets/uploads/';
const GZIP = Buffer.from([0x1f, 0x8b]);
/** Parsed, and with what is made of it, JSON takes several times its bytes. */
const HEAP_BYTES_PER_BYTE = 6;

class ArchiveError extends Error {}

/** Reads the archive to its end, so that a cut-off one is known before anything is written. */
export async function readExport(
  path: string,
  progress: (text: string) => void,
): Promise<StrapiExport> {
  const read: StrapiExport = {
    version: '',
    models: new Map(),
    rows: new Map(),
    links: [],
    uploads: new Set(),
  };
  const most = getHeapStatistics().heap_size_limit / HEAP_BYTES_PER_BYTE;
  let bytes = 0;
  try {
    for await (const { name, size, content } of membersOf(path)) {
      progress(name);
      if (name.startsWith(UPLOADS)) read.uploads.add(name.slice(UPLOADS.length));
      if (name.startsWith('assets/')) continue;
      if ((bytes += size) > most) {
        throw new ArchiveError(
          `${path} has over ${Math.floor(most / 2 ** 20)} MiB of content besides its files, ` +
            'which is all that fits in memory. Give Node more, as in NODE_OPTIONS=--max-old-space-size=8192.',
        );
      }
      if (name === 'metadata.json') {
        read.version =
          ((await json(content)) as { strapi?: { version?: string } }).strapi?.version ?? '';
      } else if (name.endsWith('.jsonl')) {
        for await (const line of createInterface({ input: content })) {
          if (line.trim()) add(read, name.split('/')[0], JSON.parse(line));
        }
      }
    }
  } catch (error) {
    if (error instanceof ArchiveError || (error as NodeJS.ErrnoException).syscall) throw error;
    throw new Error(
      `${path} is cut off or damaged (${messageOf(error)}). Export or copy it again.`,
      {
        cause: error,
      },
    );
  }
  // Strapi writes this file last.
  if (!read.version)
    throw new Error(`${path} is cut off, or is no export of Strapi: it has no metadata.json.`);
  if (!read.version.startsWith('5.')) {
    throw new Error(
      `${path} is from Strapi ${read.version}. Upgrade that to Strapi 5, and export again.`,
    );
  }
  return read;
}

function add(read: StrapiExport, folder: string | undefined, line: unknown): void {
  if (folder === 'schemas') {
    read.models.set((line as Model).uid, line as Model);
  } else if (folder === 'entities') {
    const { type, id, data } = line as { type: string; id: number; data: object };
    const row = { ...data, id };
    if (!read.rows.get(type)?.push(row)) read.rows.set(type, [row]);
  } else if (folder === 'links') {
    read.links.push(line as Link);
  } else if (folder === 'configuration') {
    const { key, value } = (line as { value: { key?: string; value?: string } }).value;
    if (key === 'plugin_i18n_default_locale') read.defaultLocale = value;
  }
}

/** The files' bytes by name. Use each up before asking for the next. */
export async function* uploadsIn(path: string): AsyncGenerator<[name: string, content: Readable]> {
  for await (const { name, content } of membersOf(path)) {
    if (name.startsWith(UPLOADS)) yield [name.slice(UPLOADS.length), content];
  }
}

async function* membersOf(
  path: string,
): AsyncGenerator<{ name: string; size: number; content: Readable }> {
  const members = extract();
  const steps = (await isCompressed(path)) ? [createGunzip()] : [];
  // A failure ends `members` with that error, which the loop throws.
  pipeline([createReadStream(path), ...steps, members], () => undefined);
  for await (const member of members) {
    const { name, size } = member.header;
    // Packing a folder again by hand puts `./` before each name.
    yield {
      name: name.replace(/^\.\//, ''),
      size,
      content: Readable.from(member, { objectMode: false }),
    };
    member.resume();
  }
}

/** Throws if it is neither gzip nor tar. */
async function isCompressed(path: string): Promise<boolean> {
  const file = await open(path);
  const { buffer } = await file.read(Buffer.alloc(262), 0, 262, 0).finally(() => file.close());
  if (buffer.subarray(0, 2).equals(GZIP)) return true;
  if (buffer.toString('latin1', 257) === 'ustar') return false;
  throw new ArchiveError(
    `${path} is encrypted, or is no archive of Strapi. Make it with "strapi export --no-encrypt".`,
  );
}
