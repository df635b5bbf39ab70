import { setTimeout as sleep } from 'node:timers/promises';
import { CmsProcess } from '../../../test/support/cms-process.js';
import { Pool } from '../../load/pool.js';
import { ProbeClient } from '../../rig/probe-client.js';
import type { Scope } from '../../rig/scope.js';
import type { Databases } from './databases.js';
import { SETTINGS } from './install.js';
import type { Noise, Outcome } from './noise.js';
import { NoisyClient } from './noisy-client.js';
import { readPod } from './pod.js';
import { liveQuietly, type Quiet } from './quiet-tenant.js';

export const HEAP_MB = 512;

const WARM_UP_MS = 500;
/** So that a noise that is over at once still has reads beside it. */
const SHORTEST_MS = 1000;

export interface Trial {
  readonly databases: Databases;
  readonly noise: Noise;
  readonly share: number;
  /** The server is killed if the noise lasts longer. */
  readonly capMs: number;
}

interface Observed extends Quiet, Outcome {
  /** False if the noise got a wrong answer, or was cut short. `answers` then says which. */
  readonly isRight: boolean;
}

export interface Measured extends Observed {
  /** NaN if the server did not live to tell, as is `peakBytes`. */
  readonly longestBlockMs: number;
  readonly peakBytes: number;
}

/** Runs the noise against a fresh process on a fresh copy of the database. */
export async function runTrial(scope: Scope, trial: Trial): Promise<Measured> {
  const probe = scope.own(await ProbeClient.start());
  const url = await trial.databases.copy(scope, trial.noise.fill, trial.share);
  const nodeArgs = [`--max-old-space-size=${HEAP_MB}`, ...probe.nodeArgs];
  const env = { ...SETTINGS, DATABASE_URL: url, ...probe.env };
  const cms = scope.own(await CmsProcess.launch({ nodeArgs, env }));
  await cms.ready();
  const observed = await observe(scope, trial, cms, () => probe.ask('watchStrain'));
  const lost = { longestBlockMs: NaN, peakBytes: NaN };
  return { ...observed, ...(cms.running ? await probe.ask('strain') : lost) };
}

async function observe(
  scope: Scope,
  trial: Trial,
  cms: CmsProcess,
  onWarm: () => Promise<unknown>,
): Promise<Observed> {
  const { databases, noise, share, capMs } = trial;
  const { install } = databases;
  const client = scope.own(new NoisyClient(cms, install.noisy.admin));
  const pool = scope.own(new Pool(cms.apiUrl));
  const pod = readPod();
  await liveQuietly(pool, install.quiet, pod, AbortSignal.timeout(WARM_UP_MS));
  await onWarm();
  const over = new AbortController();
  const quiet = liveQuietly(pool, install.quiet, pod, over.signal);

  const cut = new AbortController();
  const cap = setTimeout(() => {
    cut.abort();
    over.abort();
    client.stop();
    cms.signal('SIGKILL');
  }, capMs);
  const sized = (full: number): number => Math.round(full * share);
  const running = noise.run({ client, install, sized }).then(
    (outcome) => ({ ...outcome, isRight: true }),
    (error: unknown) => ({ answers: (error as Error).message, isRight: false }),
  );
  const [outcome] = await Promise.all([running, sleep(SHORTEST_MS)]);
  over.abort();
  client.stop();
  const observed = { ...(await quiet), ...outcome };
  clearTimeout(cap);

  const isCut = cut.signal.aborted;
  if (cms.running && !isCut) return observed;
  const answers = isCut ? `killed after ${capMs / 1000} s` : 'the process died';
  return { ...observed, answers, isRight: false };
}
