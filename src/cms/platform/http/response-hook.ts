import type { HttpException } from '@nestjs/common';
import type { Express, Response } from 'express';

type Chunk = string | Uint8Array;
type Send = (...args: unknown[]) => unknown;

/** Gives the refusal to send in place of a response that has not begun, if there is one. */
export type SendCheck = (response: Response, bytes: number) => HttpException | undefined;

export type SendListener = (chunk: Chunk | undefined, isLast: boolean) => void;

const listeners = new WeakMap<Response, SendListener[]>();

/** Tells the listener of each part of the response as it is handed to Node, whoever wrote it. */
export function onSend(response: Response, listener: SendListener): void {
  listeners.set(response, [...(listeners.get(response) ?? []), listener]);
}

/**
 * The one place where the CMS overrides a response's methods, on the prototype that Express offers
 * for that. The idempotency module holds a keyed response back above it, so the check and the
 * listeners see only what is really sent.
 */
export function installResponseHook({ response: prototype }: Express, check: SendCheck): void {
  for (const name of ['write', 'end'] as const) {
    const send = Reflect.get(prototype, name) as Send;
    Reflect.set(prototype, name, function (this: Response, ...args: unknown[]): unknown {
      if (this.writableEnded) return send.apply(this, args);
      const [first] = args;
      const chunk = typeof first === 'string' || first instanceof Uint8Array ? first : undefined;
      const refusal = chunk && check(this, Buffer.byteLength(chunk));
      if (refusal) {
        this.removeHeader('ETag');
        this.set({ 'Cache-Control': 'no-store', 'Retry-After': 1 }).type('json');
        this.status(refusal.getStatus()).json(refusal.getResponse());
        // False tells a stream to write no more.
        return name === 'write' ? false : this;
      }
      const result = send.apply(this, args);
      for (const listener of listeners.get(this) ?? []) listener(chunk, name === 'end');
      return result;
    });
  }
}
