import { PostgresServer } from '../../../test/support/postgres-server.js';
import type { Options } from '../../options.js';
import type { Target } from '../../report/targets.js';
import { Scope } from '../../rig/scope.js';
import { againstGraphile } from './against-graphile.js';
import { backlog } from './backlog.js';
import { operations } from './operations.js';
import { resume } from './resume.js';

type Measure = (scope: Scope, postgres: PostgresServer, options: Options) => Promise<Target[]>;

export async function outbox(options: Options): Promise<Target[]> {
  return [
    ...(await onPostgres(againstGraphile, options)),
    ...(await onPostgres(backlog, options)),
    ...(await resume(options)),
    ...(await operations(options)),
  ];
}

function onPostgres(measure: Measure, options: Options): Promise<Target[]> {
  return Scope.run(async (scope) =>
    measure(scope, scope.own(await PostgresServer.start({ durable: true })), options),
  );
}
