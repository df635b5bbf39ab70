import {
  Controller,
  Delete,
  Get,
  Header,
  HttpCode,
  HttpStatus,
  Param,
  UseGuards,
  VERSION_NEUTRAL,
} from '@nestjs/common';
import { Marked, SKIPPED } from '../transports/marking.js';
import type { KeyRow, Page, ShownAnswer, Stats } from './key-views.js';
import { adminError, AdminGuard, Call, type AdminCall } from './admin.guard.js';
import { AdminService } from './admin.service.js';

const DEFAULT_PATH = 'api/admin/idempotency';

/** The admin routes. The module mounts it; a host needs it only to add its own decorators. */
@Controller({ path: DEFAULT_PATH, version: VERSION_NEUTRAL })
@Marked({ ...SKIPPED, secret: true })
@UseGuards(AdminGuard)
export class IdempotencyAdminController {
  /** @internal */
  constructor(private readonly admin: AdminService) {}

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
}
