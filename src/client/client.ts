import { ApiError } from './api-error.js';
import { Entries, type WriteOptions } from './entries.js';
import type {
  AnyTypes,
  MediaFile,
  NameIn,
  OnlyKnownFields,
  Operation,
  ResultOf,
} from './entry-types.js';
import { createSender, type OnceFetchOptions, type OnceInit } from './once-fetch.js';
import { toSearch } from './query.js';

/** What {@link createClient} takes. With neither `apiKey` nor `token`, it reads public types. */
export interface ClientOptions extends OnceFetchOptions {
  /** Of the Content API, such as `http://localhost:3002`. */
  readonly url: string;
  readonly apiKey?: string;
  /** A user's token, or a function that gives the current one. */
  readonly token?: string | (() => string | Promise<string>);
  /** Its slug or id. Only a super admin and a caller with no sign-in need it. */
  readonly tenant?: string;
}

/** A request to any route. */
export interface RequestOptions extends Omit<OnceInit, 'body' | 'headers'> {
  readonly query?: object;
  readonly headers?: Readonly<Record<string, string>>;
  /** Sent as JSON, unless it is a `FormData`. */
  readonly body?: unknown;
  /** Gets the response of a request that has succeeded, for its headers. */
  readonly onResponse?: (response: Response) => void;
}

/** What is stored with a file. */
export interface UploadOptions extends Omit<WriteOptions, 'locale'> {
  /** By default, that of a `File`. */
  readonly filename?: string;
  readonly alt_text?: string;
  /** Whether its bytes are served with no sign-in. */
  readonly public?: boolean;
}

/** The server waits as long for an upload. */
const UPLOAD_TIMEOUT_MS = 300_000;

/** The CMS's client. `T` is what `onceward types` writes. */
export class Client<T extends AnyTypes = AnyTypes> {
  private readonly send: ReturnType<typeof createSender>;
  private readonly base: string;
  /** Private at run time too, so that logging the client shows no credentials. */
  readonly #options: ClientOptions;

  constructor(options: ClientOptions) {
    if (!/^https?:\/\//i.test(options.url)) {
      throw new TypeError('url must start with http:// or https://, as in http://localhost:3002');
    }
    this.#options = options;
    this.send = createSender(options);
    this.base = options.url.replace(/(\/api\/(v1|admin))?\/*$/, '');
  }

  /** The entries of one content type. */
  entries<Name extends NameIn<T>>(type: Name): Entries<T, Name> {
    return new Entries((path, options) => this.request(path, options), type);
  }

  /** Runs up to 100 operations, all or none. `$0.id` stands for the id that the first one has made. */
  async batch<const Operations extends readonly Operation<T>[]>(
    operations: Operations &
      NoInfer<{ [Index in keyof Operations]: OnlyKnownFields<T, Operations[Index]> }>,
    options?: Omit<WriteOptions, 'locale'>,
  ): Promise<{ -readonly [Index in keyof Operations]: ResultOf<T, Operations[Index]> }> {
    const request = { ...options, method: 'POST', body: { operations } };
    return (await this.request<{ results: never }>('/api/v1/batch', request)).results;
  }

  /** Stores a file, and gives its record. */
  async upload(file: Blob, options: UploadOptions = {}): Promise<MediaFile> {
    const { filename, alt_text, public: isPublic, ...others } = options;
    const body = new FormData();
    body.set('file', file, filename ?? (file as Partial<File>).name ?? 'file');
    if (alt_text !== undefined) body.set('alt_text', alt_text);
    if (isPublic) body.set('public', 'true');
    const patient = { timeoutMs: UPLOAD_TIMEOUT_MS, deadlineMs: 2 * UPLOAD_TIMEOUT_MS };
    const request = { ...patient, ...others, method: 'POST', body };
    return (await this.request<[MediaFile]>('/api/v1/media', request))[0];
  }

  /** The address of a file's bytes, or of an image at one of the server's widths. */
  fileUrl(file: Pick<MediaFile, 'url'> & Partial<MediaFile>, width?: number): string {
    return this.base + file.url + toSearch({ w: file.has_sizes === false ? undefined : width });
  }

  /** Calls any route, such as `/api/v1/media`. Gives its JSON, or rejects with an {@link ApiError}. */
  async request<Result = unknown>(path: string, options: RequestOptions = {}): Promise<Result> {
    if (!path.startsWith('/')) throw new TypeError('A path must start with /');
    const { query, body, onResponse, ...init } = options;
    const { apiKey, token, tenant } = this.#options;
    const isJson = body !== undefined && !(body instanceof FormData);
    const { response, bytes } = await this.send(this.base + path + toSearch(query), {
      // After a redirect a POST would be a GET, and another host would get the API key.
      redirect: 'manual',
      ...init,
      body: isJson ? JSON.stringify(body) : body,
      headers: {
        ...(isJson && { 'Content-Type': 'application/json' }),
        ...(init.method === 'POST' && { Prefer: 'wait=10' }),
        ...(apiKey && { 'X-API-Key': apiKey }),
        ...(token && {
          Authorization: `Bearer ${typeof token === 'string' ? token : await token()}`,
        }),
        ...(tenant && { 'X-Tenant-ID': tenant }),
        ...init.headers,
      },
    });
    const text = new TextDecoder().decode(bytes);
    if (!response.ok) throw ApiError.from(response, text);
    onResponse?.(response);
    return (text ? JSON.parse(text) : undefined) as Result;
  }
}

/**
 * Gives a client for the CMS, whose requests are retried and whose writes run once.
 *
 * @example
 * const cms = createClient<Types>({ url: 'http://localhost:3002', apiKey });
 * const posts = await cms.entries('post').list({ populate: ['author'], sort: '-created_at' });
 */
export function createClient<T extends AnyTypes = AnyTypes>(options: ClientOptions): Client<T> {
  return new Client(options);
}
