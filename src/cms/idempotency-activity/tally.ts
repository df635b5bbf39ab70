import { NO_COUNTS, type ActivityRow } from './activity.model.js';

/** Counts that have not reached the database yet. */
export class Tally {
  private readonly minutes = new Map<number, Map<string, ActivityRow>>();

  /** The row to count in. */
  row(tenantId: string, minute: number): ActivityRow {
    let tenants = this.minutes.get(minute);
    if (!tenants) this.minutes.set(minute, (tenants = new Map<string, ActivityRow>()));
    let row = tenants.get(tenantId);
    if (!row) tenants.set(tenantId, (row = { tenant_id: tenantId, minute, ...NO_COUNTS }));
    return row;
  }

  /** Empties the tally, and gives its rows from `oldest` on. */
  take(oldest: number): ActivityRow[] {
    const rows = [...this.minutes.values()].flatMap((tenants) => [...tenants.values()]);
    this.minutes.clear();
    return rows.filter(({ minute }) => minute >= oldest);
  }

  putBack(rows: readonly ActivityRow[]): void {
    for (const { tenant_id, minute, first_runs, replays, refusals } of rows) {
      const row = this.row(tenant_id, minute);
      row.first_runs += first_runs;
      row.replays += replays;
      row.refusals += refusals;
    }
  }
}
