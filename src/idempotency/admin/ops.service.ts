import { HttpStatus, Inject, Injectable } from '@nestjs/common';
import { Reporter } from '../core/events.js';
import type { ReceiptLedger } from '../ledger/receipt-ledger.js';
import { topicProblems, UUID } from '../outbox/checks.js';
import { Outbox, type DeadMessage } from '../outbox/outbox.js';
import { WORK_STATES } from '../ports/work-table.js';
import { IDEMPOTENCY_OPTIONS, type IdempotencyOptions } from '../settings/idempotency.options.js';
import type { HostRequest } from '../transports/callers.js';
import { WorkOperations, type UnfinishedWork } from '../workflows/unfinished-work.js';
import { adminError, filtersOf, requireWholeTenant, type AdminCall } from './admin.guard.js';
import type {
  DeadMessagePageDto,
  MessageCountDto,
  WorkActionDto,
  WorkDto,
  WorkPageDto,
} from './answers.dto.js';

type MessageAction = 'retry' | 'delete';

/** A row is read with its arguments or its payload, which may be large. */
const MAX_ROWS = 200;

const DETAILS = {
  resume: 'It is due now, and a replica that has this workflow resumes it',
  cancel: 'A replica that has this workflow undoes its finished steps',
};
const DETAILS_WITHOUT_WORKFLOW = {
  resume: 'Nothing runs yet: this is no workflow, so it goes on when its client retries',
  cancel:
    'Nothing is undone yet: this is no workflow, so its undos run only if its client retries ' +
    'within the data TTL',
};

/** Shows and changes the unfinished work and the dead messages of an admin's own tenant. */
@Injectable()
export class OpsService {
  constructor(
    private readonly work: WorkOperations,
    private readonly outbox: Outbox,
    private readonly reporter: Reporter,
    @Inject(IDEMPOTENCY_OPTIONS) private readonly options: IdempotencyOptions<HostRequest>,
  ) {}

  async listWork(call: AdminCall): Promise<WorkPageDto> {
    this.ledgerWith('work');
    const state = stateOf(filtersOf(call, 'state', 'user_id').state, WORK_STATES);
    const { userId, offset } = call.query;
    const limit = Math.min(call.query.limit, MAX_ROWS);
    const query = { tenantId: call.caller.tenantId, state, limit, offset };
    const page = await this.work.page(query, userId);
    const data = await Promise.all(page.work.map((work) => this.show(call, work)));
    return { data, total_count: page.total, limit, offset };
  }

  changeWork(call: AdminCall, id: string, action: 'resume' | 'cancel'): Promise<WorkActionDto> {
    const ledger = this.ledgerWith('work');
    filtersOf(call);
    const { caller, exchange, ownKeysOnly } = call;
    const { tenantId } = caller;
    const notFound = adminError(HttpStatus.NOT_FOUND, 'no unfinished work has this id');
    if (!UUID.test(id)) throw notFound;

    return ledger.transaction(async () => {
      const [work] = await this.work.list({ tenantId, id: id.toLowerCase(), limit: 1, offset: 0 });
      if (!work || (ownKeysOnly && work.userId !== caller.userId)) throw notFound;
      if (action === 'resume') assertResumable(work);
      if (!(await this.work[action](tenantId, work.id))) throw notFound;
      await this.options.audit?.({
        action: `workflow.${action}`,
        caller,
        request: exchange.request,
        key: work.key,
        userId: work.userId,
        work: { id: work.id, name: work.name },
      });
      const details = work.resumesByItself ? DETAILS : DETAILS_WITHOUT_WORKFLOW;
      return { id: work.id, resumes_by_itself: work.resumesByItself, detail: details[action] };
    });
  }

  /** Payloads are never shown: an application may have put anything in them. */
  async listMessages(call: AdminCall): Promise<DeadMessagePageDto> {
    const { topic } = this.messageFilters(call, 'state', 'topic');
    const { tenantId } = call.caller;
    const { offset } = call.query;
    const limit = Math.min(call.query.limit, MAX_ROWS);
    const [messages, { dead }] = await Promise.all([
      this.outbox.listDead({ topic, tenantId, limit, offset }),
      this.outbox.count(topic, tenantId),
    ]);
    const data = messages.map(({ id, topic, group = null, attempts, error, diedAt }) => {
      return { id, topic, group, attempts, error, died_at: diedAt.toISOString() };
    });
    return { data, total_count: dead, limit, offset };
  }

  async changeMessage(call: AdminCall, id: string, action: MessageAction): Promise<void> {
    this.messageFilters(call);
    const { tenantId } = call.caller;
    const rows = UUID.test(id) ? await this.outbox.listDead({ id, tenantId }) : [];
    // The table may be the host's own, and a slip in its filter must not delete other messages.
    const found = rows.filter((row) => row.id === id.toLowerCase());
    if ((await this.changeMessages(call, found, action)) === 0) {
      throw adminError(HttpStatus.NOT_FOUND, 'no dead message has this id');
    }
  }

  /** Commits in batches, so that no transaction is long. The oldest go first, as groups need. */
  async changeTopic(call: AdminCall, action: MessageAction): Promise<MessageCountDto> {
    const { topic } = this.messageFilters(call, 'state', 'topic');
    if (topic === undefined) {
      throw adminError(HttpStatus.BAD_REQUEST, 'topic is required: add ?topic=');
    }
    const { tenantId } = call.caller;
    // A retried message may die again at once, so only as many are taken as are dead now.
    const { dead } = await this.outbox.count(topic, tenantId);
    let count = 0;
    for (let left = dead; left > 0; left -= MAX_ROWS) {
      const query = { topic, tenantId, limit: Math.min(left, MAX_ROWS), oldestFirst: true };
      count += await this.changeMessages(call, await this.outbox.listDead(query), action);
    }
    return { count };
  }

  /** Says how many of them were still dead. */
  private changeMessages(
    { caller, exchange }: AdminCall,
    found: readonly DeadMessage[],
    action: MessageAction,
  ): Promise<number> {
    const ledger = this.ledgerWith('outbox');
    const { tenantId } = caller;
    const [method, state] =
      action === 'retry' ? (['retry', 'retried'] as const) : (['discard', 'deleted'] as const);
    return ledger.transaction(async () => {
      const messages: DeadMessage[] = [];
      for (const message of found) {
        if (await this.outbox[method](message.id, tenantId)) messages.push(message);
      }
      if (messages.length === 0) return 0;
      const { request } = exchange;
      await this.options.audit?.({
        action: `message.${action}`,
        caller,
        request,
        key: '',
        messages,
      });
      ledger.afterEnd((committed) => {
        if (!committed) return;
        for (const { id, topic } of messages) {
          this.reporter.emit({ type: 'message', id, topic, tenantId, state });
        }
      });
      return messages.length;
    });
  }

  private messageFilters(call: AdminCall, ...names: ('state' | 'topic')[]): { topic?: string } {
    requireWholeTenant(call);
    this.ledgerWith('outbox');
    const { state, topic } = filtersOf(call, ...names);
    stateOf(state, ['dead']);
    const [problem] = topic === undefined ? [] : topicProblems('The query', topic);
    if (problem) throw adminError(HttpStatus.BAD_REQUEST, problem);
    return { topic };
  }

  private async show({ exchange, caller }: AdminCall, work: UnfinishedWork): Promise<WorkDto> {
    const { id, name, key, userId, scope, state, attempts, error, resumesByItself } = work;
    const owner = { tenantId: caller.tenantId, userId };
    // An error may quote what the work was given, so it is withheld as the answer would be.
    const withheld =
      error !== undefined &&
      this.options.mayReadAnswer !== undefined &&
      !(await this.options.mayReadAnswer(exchange.request, owner));
    const dueAt = state === 'waiting' && resumesByItself ? work.dueAt : undefined;
    return {
      id,
      name,
      key,
      user_id: userId,
      ...(scope && { scope }),
      state,
      undoing: work.isUndoing,
      resumes_by_itself: resumesByItself,
      steps: work.steps.map((step) => ({ ...step, at: step.at.toISOString() })),
      attempts,
      error: withheld ? null : (error ?? null),
      ...(withheld && { withheld }),
      next_attempt_at: dueAt?.toISOString() ?? null,
      created_at: work.createdAt.toISOString(),
    };
  }

  private ledgerWith(table: 'work' | 'outbox'): ReceiptLedger {
    const { receipts } = this.options;
    if (receipts?.[table]) return receipts;
    throw needsLedger();
  }
}

export function needsLedger(): Error {
  return adminError(
    HttpStatus.NOT_IMPLEMENTED,
    "this route needs a ledger with workflows and an outbox, such as PgLedger, as IdempotencyModule's 'receipts'",
  );
}

function stateOf<State extends string>(
  text: string | undefined,
  states: readonly State[],
): State | undefined {
  const state = states.find((each) => each === text?.toLowerCase());
  if (state !== undefined || text === undefined) return state;
  throw adminError(HttpStatus.BAD_REQUEST, `state must be ${states.join(' or ')}`);
}

/** Failed work that is no workflow refuses its client's retries, so resuming it does change it. */
function assertResumable({ state, resumesByItself }: UnfinishedWork): void {
  if (state === 'running') throw adminError(HttpStatus.CONFLICT, 'this work is running already');
  if (state === 'waiting' && !resumesByItself) {
    throw adminError(
      HttpStatus.CONFLICT,
      'this work is no workflow, so only a retry with its key can run the rest of its steps',
    );
  }
}
