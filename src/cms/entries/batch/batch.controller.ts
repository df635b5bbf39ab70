import { Body, Controller, HttpCode, HttpStatus, Post, Req, UseInterceptors } from '@nestjs/common';
import { ApiBody } from '@nestjs/swagger';
import type { Request } from 'express';
import { Idempotent } from '../../../idempotency/index.js';
import type { CallerContext } from '../../platform/context/caller-context.js';
import { Context, RequireActions, RequireRole } from '../../platform/context/route.decorators.js';
import { ValidationFailed } from '../../platform/errors/validation-failed.js';
import { JsonTextInterceptor } from '../json/json-text.interceptor.js';
import { BatchDto, BatchResultsDto } from './batch.dto.js';
import { BatchService } from './batch.service.js';
import { OperationsPipe, type Operation } from './operations.js';

@Controller(['api/v1/batch', 'api/admin/batch'])
@UseInterceptors(JsonTextInterceptor)
@RequireRole('editor')
export class BatchController {
  constructor(private readonly batch: BatchService) {}

  /** Runs up to 100 operations on entries, all or none. */
  @Post()
  @HttpCode(HttpStatus.OK)
  @Idempotent({ compare: 'whole' })
  @RequireActions()
  @ApiBody({ type: BatchDto })
  async run(
    @Context() context: CallerContext,
    @Body('operations', OperationsPipe) operations: Operation[],
    @Req() { headers }: Request,
  ): Promise<BatchResultsDto> {
    if (headers['if-match'] !== undefined) {
      const message = 'If-Match names no entry of a batch: give each operation an if_version';
      throw ValidationFailed.of('If-Match', 'not_allowed', message);
    }
    return { results: await this.batch.run(context, operations) };
  }
}
