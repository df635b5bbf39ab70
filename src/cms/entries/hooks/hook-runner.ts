import { AsyncLocalStorage } from 'node:async_hooks';
import { HttpException, HttpStatus, Injectable, Logger } from '@nestjs/common';
import { ANONYMOUS } from '../../platform/context/rights.js';
import { DatabaseError } from '../../platform/database/database.error.js';
import { messageOf } from '../../platform/errors/boot.error.js';
import { withTimeout } from '../../platform/timeout.js';
import type { CallerId, EntryWrite, HookDeclaration } from './hook.decorators.js';

/** Shorter than a writer's wait for a lock, so a hook that hangs fails no request but its own. */
const DEFAULT_TIMEOUT_MS = 3000;
const MAX_DEPTH = 8;

type Moment = HookDeclaration['moment'];

export interface Hook extends Omit<HookDeclaration, 'method'> {
  /** `Class.method`, for messages. */
  readonly name: string;
  readonly call: (write: EntryWrite) => unknown;
}

/** One call of a hook, as the writes that it makes see it. */
interface HookCall {
  readonly name: string;
  readonly entryId: string;
  hasEnded: boolean;
}

/** A hook has thrown something other than a refusal, or has not ended in time. */
export class HookFailed extends HttpException {
  constructor(name: string, cause: unknown, { userId }: CallerId) {
    // An error's text is for the team, and not for a visitor who sends a form.
    const reason = userId === ANONYMOUS ? '' : `: ${messageOf(cause)}`;
    super({ error: `the hook ${name} failed${reason}` }, HttpStatus.INTERNAL_SERVER_ERROR, {
      cause,
    });
  }
}

/** Keeps the extensions' hooks, and calls them one after another, each within a time limit. */
@Injectable()
export class HookRunner {
  private readonly logger = new Logger('Hooks');
  private readonly hooks = { before: new Map<string, Hook[]>(), after: new Map<string, Hook[]>() };
  private readonly calls = new AsyncLocalStorage<HookCall[]>();
  private timeoutMs = DEFAULT_TIMEOUT_MS;

  register(hooks: Hook[], timeoutMs = DEFAULT_TIMEOUT_MS): void {
    this.timeoutMs = timeoutMs;
    for (const hook of hooks) {
      const byType = this.hooks[hook.moment];
      byType.set(hook.type, [...(byType.get(hook.type) ?? []), hook]);
      this.logger.log(`${hook.name} runs ${hook.moment} each write of ${hook.type}`);
    }
  }

  has(moment: Moment, type: string): boolean {
    return this.hooks[moment].has(type);
  }

  async run(moment: Moment, write: EntryWrite): Promise<void> {
    const outer = this.calls.getStore()?.filter(({ hasEnded }) => !hasEnded) ?? [];
    for (const hook of this.hooks[moment].get(write.type) ?? []) {
      const call = { name: hook.name, entryId: write.id, hasEnded: false };
      try {
        const running = this.calls.run([...outer, call], async () => await hook.call(write));
        await withTimeout(running, this.timeoutMs);
      } catch (error) {
        if (error instanceof HttpException || error instanceof DatabaseError) throw error;
        this.logger.error(`${hook.name} failed on ${write.type} ${write.id}`, stackOf(error));
        throw new HookFailed(hook.name, error, write.caller);
      } finally {
        call.hasEnded = true;
      }
    }
  }

  /** The write that called a hook would overwrite what the hook wrote to the same entry. */
  assertMayNest(entryId: string): void {
    const running = this.calls.getStore()?.filter(({ hasEnded }) => !hasEnded) ?? [];
    const own = running.find((call) => call.entryId === entryId);
    if (own)
      throw new Error(`${own.name} can't write its own entry: assign to data in @BeforeWrite`);
    if (running.length >= MAX_DEPTH)
      throw new Error(`hooks nest more than ${MAX_DEPTH} writes deep`);
  }
}

const stackOf = (error: unknown): string | undefined =>
  error instanceof Error ? error.stack : String(error);
