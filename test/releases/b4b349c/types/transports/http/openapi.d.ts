import type { Policy } from '../../core/policy.js';
export declare function markForOpenApi(
  holder: object,
  keys: Policy['keys'],
  hasOwnKey: boolean,
): void;
/**
 * Adds the `Idempotency-Key` header and its refusals to each operation of an OpenAPI 3 document
 * that honours keys, and returns the document. `methods` is `IDEMPOTENCY_AUTO_METHODS`.
 *
 * @example
 * SwaggerModule.setup('docs', app, describeIdempotency(SwaggerModule.createDocument(app, config)));
 */
export declare function describeIdempotency<
  Document extends {
    paths: object;
  },
>(
  document: Document,
  {
    methods,
  }?: {
    methods?: readonly string[];
  },
): Document;
