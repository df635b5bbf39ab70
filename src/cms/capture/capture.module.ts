import { Module } from '@nestjs/common';
import { IdempotencyAdminController } from '../../idempotency/index.js';
import { Irreversible } from '../platform/http/route-marks.js';
import { ReceiptsModule } from '../receipts/receipts.module.js';
import { CapturesController } from './captures.controller.js';
import { CapturesRepository } from './captures.repository.js';
import { CapturesService } from './captures.service.js';
import { CaptureQueue } from './recording/capture-queue.js';
import { CaptureGuard } from './recording/capture.guard.js';
import { Retention } from './recording/retention.js';
import { Loopback } from './replay/loopback.js';
import { ReplayService } from './replay/replay.service.js';
import { ActiveRules } from './rules/active-rules.js';
import { CaptureRulesController } from './rules/rules.controller.js';
import { RulesRepository } from './rules/rules.repository.js';
import { RulesService } from './rules/rules.service.js';

// The idempotency module knows nothing of dry runs, so its routes are marked from here.
for (const name of ['delete', 'deleteByQuery'] as const) {
  const routes = IdempotencyAdminController.prototype;
  const handler = Object.getOwnPropertyDescriptor(routes, name) ?? {};
  Irreversible('it removes the key from the store')(routes, name, handler);
}

/** Records the requests that rules pick, and replays them. */
@Module({
  imports: [ReceiptsModule],
  // The rules come first, or `rules` would be taken for the id of a capture.
  controllers: [CaptureRulesController, CapturesController],
  providers: [
    RulesRepository,
    RulesService,
    ActiveRules,
    CapturesRepository,
    CapturesService,
    CaptureQueue,
    CaptureGuard,
    Retention,
    Loopback,
    ReplayService,
  ],
})
export class CaptureModule {}
