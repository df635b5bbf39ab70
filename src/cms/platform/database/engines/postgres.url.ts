import { LOCK_TIMEOUT_MS } from './engine.js';

/** PostgreSQL's settings, by name. */
export type Timeouts = Readonly<Record<string, string>>;

const TIMEOUTS: Timeouts = {
  lock_timeout: String(LOCK_TIMEOUT_MS),
  // `lock_timeout` counts for each lock, and a statement that queues for a row waits for two.
  statement_timeout: String(LOCK_TIMEOUT_MS + 500),
  // How long a paused process may keep its row locks.
  idle_in_transaction_session_timeout: '10000',
};

/**
 * A URL may override the time-outs. They are taken out of it, since `pg` would send them as
 * start-up parameters, which PgBouncer refuses.
 */
export function splitTimeouts(url: string): { connectionString: string; timeouts: Timeouts } {
  const [base = '', query = ''] = url.split(/\?(.*)/s);
  const timeouts = { ...TIMEOUTS };
  const others: string[] = [];
  for (const parameter of query.split('&').filter(Boolean)) {
    const [name = '', value] = parameter.split('=');
    if (!Object.hasOwn(TIMEOUTS, name)) others.push(parameter);
    else if (value) timeouts[name] = decodeURIComponent(value);
  }
  return { connectionString: others.length > 0 ? `${base}?${others.join('&')}` : base, timeouts };
}
