export { ApiError, type ErrorBody, type FieldError } from './api-error.js';
export { createClient } from './client.js';
export type { Client, ClientOptions, RequestOptions, UploadOptions } from './client.js';
export type { Entries, ReadOptions, UpdateOptions, WriteOptions } from './entries.js';
export type { AnyTypes, Entry, Input, MediaFile, Operation } from './entry-types.js';
export { createOnceFetch, GaveUpError, newKey } from './once-fetch.js';
export type { OnceFetch, OnceFetchOptions, OnceInit, RetryOptions } from './once-fetch.js';
export type { Filters, Query } from './query.js';
