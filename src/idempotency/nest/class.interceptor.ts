import { Inject, Injectable, Optional } from '@nestjs/common';
import type { CallHandler, ExecutionContext, NestInterceptor } from '@nestjs/common';
import { INTERCEPTORS_METADATA } from '@nestjs/common/constants.js';
import type { Observable } from 'rxjs';
import { IdempotencyInterceptor } from './idempotency.interceptor.js';

/** Stands in for the global interceptor where Nest leaves that out: in `connectMicroservice()`. */
@Injectable()
class ClassInterceptor implements NestInterceptor {
  /** Absent in a test of a controller alone. */
  constructor(
    @Optional() @Inject(IdempotencyInterceptor) private readonly global?: IdempotencyInterceptor,
  ) {}

  intercept(context: ExecutionContext, next: CallHandler): Observable<unknown> {
    return this.global?.hasMissed(context) ? this.global.standIn(context, next) : next.handle();
  }
}

/** It goes first, so that what is kept is what the class's own interceptors have made. */
export function interceptWithoutGlobals(type: object): void {
  const present = (Reflect.getMetadata(INTERCEPTORS_METADATA, type) ?? []) as unknown[];
  if (present.includes(ClassInterceptor)) return;
  Reflect.defineMetadata(INTERCEPTORS_METADATA, [ClassInterceptor, ...present], type);
}
