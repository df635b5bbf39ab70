import { Body, Controller, Headers, Inject, Post, Res, type Type } from '@nestjs/common';
import type { Response } from 'express';
import type * as Onceward from '../../src/idempotency/index.js';
import { createOrder } from './orders.controller.js';

/** The same route, made idempotent by `run`, so that the same load can drive it. */
export function runController({ IdempotencyService, SkipIdempotency }: typeof Onceward): Type {
  @Controller()
  @SkipIdempotency()
  class RunController {
    constructor(@Inject(IdempotencyService) private readonly once: Onceward.IdempotencyService) {}

    @Post('orders')
    async create(
      @Headers('idempotency-key') key: string,
      @Body() input: object,
      @Res({ passthrough: true }) response: Response,
    ): Promise<unknown> {
      const named = { operation: 'order.create', key, input };
      const { value, replayed } = await this.once.run(named, () => createOrder(input));
      response.setHeader('Idempotency-Replayed', String(replayed));
      return value;
    }
  }
  return RunController;
}
