import {
  Controller,
  Delete,
  Get,
  Header,
  HttpCode,
  HttpStatus,
  Param,
  Post,
  StreamableFile,
  UseGuards,
  VERSION_NEUTRAL,
} from '@nestjs/common';
import { Marked, SKIPPED } from '../transports/marking.js';
import type { KeyRow, Page, ShownAnswer, Stats } from './key-views.js';
import { adminError, AdminGuard, Call, type AdminCall } from './admin.guard.js';
import { AdminService } from './admin.service.js';
import type {
  DeadMessagePageDto,
  MessageCountDto,
  WorkActionDto,
  WorkPageDto,
} from './answers.dto.js';
import { METRICS_TYPE, OpsMetrics } from './ops-metrics.js';
import { OpsService } from './ops.service.js';

const DEFAULT_PATH = 'api/admin/idempotency';

/** The admin routes. The module mounts it; a host needs it only to add its own decorators. */
@Controller({ path: DEFAULT_PATH, version: VERSION_NEUTRAL })
@Marked({ ...SKIPPED, secret: true })
@UseGuards(AdminGuard)
export class IdempotencyAdminController {
  /** @internal */
  constructor(
    private readonly admin: AdminService,
    private readonly ops: OpsService,
    private readonly opsMetrics: OpsMetrics,
  ) {}

  /** @internal The path is an option, which is only known once the options' factory has run. */
  static mountAt(path: string | false = DEFAULT_PATH): void {
    Controller({ path: path === false ? [] : path, version: VERSION_NEUTRAL })(this);
  }

  @Get()
  @Header('Cache-Control', 'no-store')
  list(@Call() call: AdminCall): Promise<Page<KeyRow>> {
    return this.admin.list(call);
  }

  @Get('stats')
  @Header('Cache-Control', 'no-store')
  stats(@Call() call: AdminCall): Promise<Stats | (KeyRow & ShownAnswer)> {
    // Express matches paths in any letter case, and `Stats` is an ordinary key.
    const [, word = 'stats'] = /(stats)\/?$/i.exec(call.exchange.target.path) ?? [];
    return word === 'stats' ? this.admin.stats(call) : this.admin.get(call, word);
  }

  @Get(':key')
  @Header('Cache-Control', 'no-store')
  get(@Call() call: AdminCall, @Param('key') key: string): Promise<KeyRow & ShownAnswer> {
    return this.admin.get(call, key);
  }

  @Delete()
  @HttpCode(HttpStatus.NO_CONTENT)
  deleteByQuery(@Call() call: AdminCall): Promise<void> {
    const { key } = call.query;
    if (key === undefined) throw adminError(HttpStatus.BAD_REQUEST, 'key is required: add ?key=');
    return this.admin.delete(call, key);
  }

  @Delete(':key')
  @HttpCode(HttpStatus.NO_CONTENT)
  delete(@Call() call: AdminCall, @Param('key') key: string): Promise<void> {
    return this.admin.delete(call, key);
  }

  // A key is one segment and these paths have more, so `ops` stays an ordinary key.
  @Get('ops/workflows')
  @Header('Cache-Control', 'no-store')
  listWorkflows(@Call() call: AdminCall): Promise<WorkPageDto> {
    return this.ops.listWork(call);
  }

  @Post('ops/workflows/:id/resume')
  @HttpCode(HttpStatus.ACCEPTED)
  resumeWorkflow(@Call() call: AdminCall, @Param('id') id: string): Promise<WorkActionDto> {
    return this.ops.changeWork(call, id, 'resume');
  }

  @Post('ops/workflows/:id/cancel')
  @HttpCode(HttpStatus.ACCEPTED)
  cancelWorkflow(@Call() call: AdminCall, @Param('id') id: string): Promise<WorkActionDto> {
    return this.ops.changeWork(call, id, 'cancel');
  }

  @Get('ops/messages')
  @Header('Cache-Control', 'no-store')
  listMessages(@Call() call: AdminCall): Promise<DeadMessagePageDto> {
    return this.ops.listMessages(call);
  }

  @Post('ops/messages/retry')
  @HttpCode(HttpStatus.ACCEPTED)
  retryTopic(@Call() call: AdminCall): Promise<MessageCountDto> {
    return this.ops.changeTopic(call, 'retry');
  }

  @Delete('ops/messages')
  deleteTopic(@Call() call: AdminCall): Promise<MessageCountDto> {
    return this.ops.changeTopic(call, 'delete');
  }

  @Post('ops/messages/:id/retry')
  @HttpCode(HttpStatus.ACCEPTED)
  retryMessage(@Call() call: AdminCall, @Param('id') id: string): Promise<void> {
    return this.ops.changeMessage(call, id, 'retry');
  }

  @Delete('ops/messages/:id')
  @HttpCode(HttpStatus.NO_CONTENT)
  deleteMessage(@Call() call: AdminCall, @Param('id') id: string): Promise<void> {
    return this.ops.changeMessage(call, id, 'delete');
  }

  @Get('ops/metrics')
  @Header('Cache-Control', 'no-store')
  async metrics(@Call() call: AdminCall): Promise<StreamableFile> {
    // With `@Header`, an error's JSON would get this content type too.
    const text = await this.opsMetrics.render(call);
    return new StreamableFile(Buffer.from(text), { type: METRICS_TYPE });
  }
}
