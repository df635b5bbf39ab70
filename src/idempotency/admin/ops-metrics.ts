import { Inject, Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import type { IdempotencyEvent } from '../core/events.js';
import type { OutboxCounts } from '../ports/outbox-table.js';
import { WORK_STATES, type WorkCount } from '../ports/work-table.js';
import { IDEMPOTENCY_OPTIONS, type IdempotencyOptions } from '../settings/idempotency.options.js';
import { filtersOf, requireWholeTenant, type AdminCall } from './admin.guard.js';
import { needsLedger } from './ops.service.js';

export const METRICS_TYPE = 'text/plain; version=0.0.4; charset=utf-8';

/** Past this many, the tenant that has been quiet longest starts again at zero, as after a restart. */
const MAX_TENANTS = 10_000;

// Labels come from these lists alone, so they are few, and no user's text is ever in one.
const OUTCOMES = ['ran', 'replayed', 'refused', 'claim_lost', 'save_failed'] as const;
const TRANSITIONS = [...WORK_STATES, 'done', 'undone'] as const;

type Counters = Partial<Record<(typeof OUTCOMES | typeof TRANSITIONS)[number], number>>;
type Sample = readonly [labels: string, value: number];

/** A tenant's figures in Prometheus's text format. Counters are this process's, gauges the ledger's. */
@Injectable()
export class OpsMetrics {
  private readonly counters = new LRUCache<string, Counters>({ max: MAX_TENANTS });

  constructor(@Inject(IDEMPOTENCY_OPTIONS) private readonly options: IdempotencyOptions) {}

  record(event: IdempotencyEvent): void {
    if (event.type === 'store_call' || event.type === 'message') return;
    // A workflow runs under its caller's key, which would otherwise be counted twice.
    if (event.type !== 'workflow' && event.method === 'WORKFLOW') return;
    const name = event.type === 'workflow' ? event.state : event.type;
    const counters = this.counters.get(event.tenantId) ?? {};
    counters[name] = (counters[name] ?? 0) + 1;
    this.counters.set(event.tenantId, counters);
  }

  async render(call: AdminCall): Promise<string> {
    requireWholeTenant(call);
    const { work, outbox } = this.options.receipts ?? {};
    if (!work || !outbox) throw needsLedger();
    filtersOf(call);
    const { tenantId } = call.caller;
    const [unfinished, messages] = await Promise.all([
      work.count(tenantId),
      outbox.count({ tenantId }),
    ]);
    return [
      ...counterFamilies(this.counters.get(tenantId) ?? {}),
      ...workFamilies(unfinished),
      ...messageFamilies(messages),
    ].join('');
  }
}

function counterFamilies(counters: Counters): string[] {
  const samples = (label: string, names: readonly (keyof Counters)[]): Sample[] =>
    names.map((name) => [`{${label}="${name}"}`, counters[name] ?? 0]);
  return [
    family('outcomes_total', 'What became of keyed work.', samples('outcome', OUTCOMES)),
    family(
      'work_transitions_total',
      'How often work in steps has entered each state.',
      samples('state', TRANSITIONS),
    ),
  ];
}

function workFamilies(counts: readonly WorkCount[]): string[] {
  const samples = (read: (count?: WorkCount) => number): Sample[] =>
    WORK_STATES.map((state) => [
      `{state="${state}"}`,
      read(counts.find((count) => count.state === state)),
    ]);
  return [
    family(
      'work_unfinished',
      'Work in steps that has begun and not ended.',
      samples((count) => count?.count ?? 0),
    ),
    family(
      'work_oldest_seconds',
      'The age of the oldest unfinished work.',
      samples((count) => secondsSince(count?.since)),
    ),
  ];
}

function messageFamilies({ pending, scheduled, dead, pendingSince }: OutboxCounts): string[] {
  return [
    family('messages', 'Messages in the outbox.', [
      ['{state="pending"}', pending],
      ['{state="scheduled"}', scheduled],
      ['{state="dead"}', dead],
    ]),
    family('messages_oldest_pending_seconds', 'For how long the oldest has been pending.', [
      ['', secondsSince(pendingSince)],
    ]),
  ];
}

function family(suffix: string, help: string, samples: readonly Sample[]): string {
  const name = `onceward_${suffix}`;
  const type = name.endsWith('_total') ? 'counter' : 'gauge';
  const lines = samples.map(([labels, value]) => `${name}${labels} ${value}\n`);
  return `# HELP ${name} ${help}\n# TYPE ${name} ${type}\n${lines.join('')}`;
}

/** The database's clock may be ahead of this one. */
function secondsSince(time: Date | undefined): number {
  return time ? Math.max(0, Date.now() - time.getTime()) / 1000 : 0;
}
