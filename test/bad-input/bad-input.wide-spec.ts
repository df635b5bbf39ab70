import { beforeAll, describe, expect, it } from '@jest/globals';
import fc from 'fast-check';
import type { Answer } from '../support/api-client.js';
import { ENGINES, useCms, type CmsSuite } from '../support/cms-suite.js';
import { ROUTES } from '../support/routes/route-table.js';
import { prepare, send, type Call, type Route } from '../support/routes/route.js';
import { NO_CHANGES, changesBetween, storedRows } from '../support/routes/stored-rows.js';
import { Tenant } from '../support/routes/tenant.js';
import type { EngineName } from '../support/test-database.js';
import { certainSpoilers, spoil, spoilers, type Spoiled, type Spoiler } from './spoiling.js';

/** Set these to search further than the suite has time for. */
const SEED = Number(process.env.BAD_INPUT_SEED ?? 1);
const EFFORT = Number(process.env.BAD_INPUT_EFFORT ?? 1);

/** One server, and the good request that the next spoiled one is made from. */
class Target {
  private good?: { route: Route; call: Call; rows?: Set<string> };

  private constructor(
    private readonly tenant: Tenant,
    private readonly readRows: () => Promise<Set<string>>,
  ) {}

  static async on(engine: EngineName, suite: CmsSuite) {
    return new Target(await Tenant.create(suite, 'own'), await storedRows(engine, suite.database));
  }

  /** With, for a route that writes, every stored row. */
  async goodRequest(route: Route) {
    if (this.good?.route !== route) {
      const call = await prepare(route, this.tenant);
      const writes = !/^(GET|OPTIONS|ALL) /.test(route.name);
      this.good = { route, call, rows: writes ? await this.readRows() : undefined };
    }
    return this.good;
  }

  /** Sends one spoiled request, checks the answer, and gives what must be alike on both engines. */
  async try(route: Route, spoiler: Spoiler) {
    const { call, rows } = await this.goodRequest(route);
    const spoiled = spoil(route, call, spoiler);
    const answer = await send(this.tenant.root, route, spoiled.call);
    try {
      if (answer.status < 400) {
        expectKeptAsSent(answer, spoiled, spoiler.json);
        if (rows) this.good = undefined;
      } else {
        expectClearRefusal(answer, spoiled);
        if (rows) expect(changesBetween(rows, await this.readRows())).toEqual(NO_CHANGES);
      }
    } catch (cause) {
      const exchange = `${JSON.stringify(spoiled.call)} got ${answer.status} ${answer.text}`;
      throw new Error(exchange.replace(/x{100,}/g, 'x…'), { cause });
    }
    return {
      status: answer.status,
      errors: answer.body?.errors?.map(({ field, code }: any) => [field, code]),
    };
  }
}

function expectClearRefusal({ status, body }: Answer, { names }: Spoiled) {
  expect(status).toBeLessThan(500);
  expect(body).toMatchObject({ error: expect.stringMatching(/\w/) });
  if (status === 422) expect(body.errors.length).toBeGreaterThan(0);
  if ((status === 400 || status === 422) && names.length > 0) {
    const said: string = body.errors?.map(({ field }: any) => field).join() ?? body.error;
    expect(names.filter((name) => said.includes(name))).not.toEqual([]);
  }
}

/** Where the answer repeats a text or number that was accepted, it is the one that was sent. */
function expectKeptAsSent({ body }: Answer, { replaced }: Spoiled, json: string) {
  const sent = JSON.parse(json);
  const answered = replaced?.length
    ? replaced.reduce((value, key) => value?.[key], body)
    : undefined;
  if (answered === undefined) return;
  if (typeof sent === 'number') expect(JSON.stringify(answered)).toBe(json);
  if (typeof sent === 'string' && sent.trim() !== '') expect(answered).toBe(sent);
}

function runsFor({ name, call }: Route) {
  if (!call) return 2;
  // A good request to these, or making one, hashes a password.
  if (/\/(users|auth)\b/.test(name)) return 6;
  return /^(POST|PUT|PATCH) /.test(name) ? 20 : 12;
}

describe('bad input', () => {
  const suites = ENGINES.map((engine) => ({ engine, suite: useCms(engine) }));
  let targets: Target[];

  beforeAll(async () => {
    targets = await Promise.all(suites.map(({ engine, suite }) => Target.on(engine, suite)));
  }, 300_000);

  it.each(ROUTES.map((route, at) => ({ ...route, at })))(
    'to $name gets a clear refusal or the right result, the same on both engines',
    async (route) => {
      const property = fc.asyncProperty(spoilers, async (spoiler) => {
        const [sqlite, postgres] = await Promise.all(
          targets.map((target) => target.try(route, spoiler)),
        );
        expect(postgres).toEqual(sqlite);
      });
      const { call } = await targets[0]!.goodRequest(route);
      const examples = certainSpoilers(call).map((spoiler): [Spoiler] => [spoiler]);
      // Requests change the servers, so a failure is reported as found rather than shrunk.
      await fc.assert(property, {
        seed: SEED * 1000 + route.at,
        examples,
        numRuns: examples.length + runsFor(route) * EFFORT,
        endOnFailure: true,
      });
    },
    120_000 * EFFORT,
  );
});
