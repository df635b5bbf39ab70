import { Injectable } from '@nestjs/common';
import { repeatedHeaders } from '../../../shared/repeated-headers.js';
import type { CallerContext } from '../../platform/context/caller-context.js';
import { Database } from '../../platform/database/database.js';
import { ValidationFailed } from '../../platform/errors/validation-failed.js';
import { WriteEvents } from '../../platform/events/write-events.js';
import { isRead } from '../../platform/http/request.js';
import { answerOf, captureOf, headersOf, lossOf } from '../capture-view.js';
import type { CaptureRow } from '../captures.repository.js';
import { CapturesService } from '../captures.service.js';
import { keptAnswer, type RawAnswer } from '../recording/kept-answer.js';
import { Redactor } from '../recording/redactor.js';
import { diffAnswers } from './diff.js';
import { Loopback, type Replay } from './loopback.js';
import type { ReplayOptionsDto, ReplayResultDto } from './replay.dto.js';

/** Carries an answer out of a transaction that must not commit. */
class Undone extends Error {
  constructor(readonly answer: RawAnswer) {
    super('the replay is rolled back');
  }
}

@Injectable()
export class ReplayService {
  constructor(
    private readonly database: Database,
    private readonly captures: CapturesService,
    private readonly loopback: Loopback,
    private readonly events: WriteEvents,
  ) {}

  /** `authorization` is the caller's own header: a replay can do nothing that they couldn't. */
  async replay(
    context: CallerContext,
    authorization: string,
    id: string,
    options: ReplayOptionsDto,
  ): Promise<ReplayResultDto> {
    const row = await this.captures.open(context, id);
    assertReplayable(row, options);
    const answer = await this.run(context, row, {
      api: row.api,
      method: row.method,
      path: row.path + row.query,
      headers: {
        ...repeatedHeaders(headersOf(row.request_headers)),
        authorization,
        'x-tenant-id': context.tenantId,
      },
      body: row.request_body,
      isDryRun: options.dry_run === true,
    });
    const replay = keptAnswer(answer, new Redactor());
    return { original: captureOf(row, false), replay, diff: diffAnswers(answerOf(row), replay) };
  }

  private async run(actor: CallerContext, row: CaptureRow, replay: Replay): Promise<RawAnswer> {
    try {
      return await this.database.transaction(async () => {
        const answer = await this.loopback.send(replay);
        if (replay.isDryRun || isRead(row) || answer.status >= 400) throw new Undone(answer);
        const names = [`${row.method} ${row.path}`];
        await this.events.emit({ action: 'capture.replay', actor, ids: [row.id], names });
        return answer;
      });
    } catch (error) {
      if (error instanceof Undone) return error.answer;
      throw error;
    }
  }
}

function assertReplayable(row: CaptureRow, { dry_run, confirm_mutating }: ReplayOptionsDto): void {
  const loss = lossOf(row);
  if (loss) throw ValidationFailed.of(loss.field, 'not_replayable', loss.message);
  if (isRead(row) || dry_run || confirm_mutating) return;
  const message = `a ${row.method} changes data: send confirm_mutating: true to run it, or dry_run: true to try it`;
  throw ValidationFailed.of('confirm_mutating', 'required', message);
}
