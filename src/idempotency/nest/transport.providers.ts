import type { Provider } from '@nestjs/common';
import { Attempts } from '../transports/attempts.js';
import { Callers } from '../transports/callers.js';
import { GraphqlTransport } from '../transports/graphql/graphql.transport.js';
import { HandlerCalls } from '../transports/handler-calls.js';
import { HttpTransport } from '../transports/http/http.transport.js';
import { RpcTransport } from '../transports/rpc/rpc.transport.js';
import { ValueRunner } from '../transports/value-runner.js';
import { HandlerCheck } from './handler-check.js';
import { IdempotencyInterceptor } from './idempotency.interceptor.js';
import { Policies } from './policies.js';

/** All that stands between an entry point and the engine. */
export const transportProviders: Provider[] = [
  IdempotencyInterceptor,
  Policies,
  HandlerCheck,
  HttpTransport,
  GraphqlTransport,
  RpcTransport,
  Attempts,
  Callers,
  HandlerCalls,
  ValueRunner,
];
