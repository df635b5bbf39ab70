import { ForbiddenException, Injectable, NotFoundException } from '@nestjs/common';
import type { CallerContext } from '../platform/context/caller-context.js';
import { Database } from '../platform/database/database.js';
import { WriteEvents } from '../platform/events/write-events.js';
import { pageWindow } from '../platform/paging/paging.js';
import { AnswerPrivacy } from '../receipts/answer-privacy.js';
import { answerOf, captureOf, summaryOf, WITHHELD } from './capture-view.js';
import type { CaptureDto, CapturePageDto, CaptureQueryDto } from './capture.dto.js';
import { CapturesRepository, type CaptureRow } from './captures.repository.js';
import { diffAnswers } from './replay/diff.js';
import type { DiffDto } from './replay/replay.dto.js';

@Injectable()
export class CapturesService {
  constructor(
    private readonly database: Database,
    private readonly captures: CapturesRepository,
    private readonly privacy: AnswerPrivacy,
    private readonly events: WriteEvents,
  ) {}

  async list(context: CallerContext, query: CaptureQueryDto): Promise<CapturePageDto> {
    const page = await this.captures.page(context.tenantId, query, pageWindow(query));
    const withheld = new Set<string | null>();
    for (const userId of new Set(page.data.map((row) => row.user_id))) {
      if (await this.isWithheld(context, userId)) withheld.add(userId);
    }
    return { ...page, data: page.data.map((row) => summaryOf(row, withheld.has(row.user_id))) };
  }

  async get(context: CallerContext, id: string): Promise<CaptureDto> {
    const row = found(await this.captures.find(context.tenantId, id));
    return captureOf(row, await this.isWithheld(context, row.user_id));
  }

  /** A capture of which the caller may see everything. */
  async open(context: CallerContext, id: string): Promise<CaptureRow> {
    const row = found(await this.captures.find(context.tenantId, id));
    if (await this.isWithheld(context, row.user_id)) throw new ForbiddenException(WITHHELD);
    return row;
  }

  async diff(context: CallerContext, id: string, otherId: string): Promise<DiffDto> {
    const from = answerOf(await this.open(context, id));
    return diffAnswers(from, answerOf(await this.open(context, otherId)));
  }

  delete(context: CallerContext, id: string): Promise<void> {
    return this.database.transaction(async () => {
      const { method, path } = found(await this.captures.delete(context.tenantId, id));
      const names = [`${method} ${path}`];
      await this.events.emit({ action: 'capture.delete', actor: context, ids: [id], names });
    });
  }

  private async isWithheld(context: CallerContext, userId: string | null): Promise<boolean> {
    if (userId === null) return false;
    return !(await this.privacy.mayRead(context, { tenantId: context.tenantId, userId }));
  }
}

function found<Row>(row: Row | undefined): Row {
  if (!row) throw new NotFoundException('capture not found');
  return row;
}
