import { IncomingMessage, ServerResponse } from 'node:http';
import type { Express } from 'express';

export interface MessageClasses {
  readonly IncomingMessage: typeof IncomingMessage;
  readonly ServerResponse: typeof ServerResponse;
}

/**
 * Classes whose instances have the application's prototypes from the start. Express would otherwise
 * swap those of every request and response, after which V8's inline caches miss on both.
 */
export function messageClassesOf(application: Express): MessageClasses {
  const base = application.request;
  class Request extends IncomingMessage {
    private parsedQuery: unknown = undefined;

    /** Express parses it anew for each guard and argument that asks. */
    get query(): unknown {
      return (this.parsedQuery ??= Reflect.get(base, 'query', this));
    }
  }
  class Response<R extends IncomingMessage> extends ServerResponse<R> {}
  Object.assign(application, {
    request: Object.setPrototypeOf(Request.prototype, base) as unknown,
    response: Object.setPrototypeOf(Response.prototype, application.response) as unknown,
  });
  return { IncomingMessage: Request, ServerResponse: Response };
}
