export type Request = 'checkout' | 'keyed insert' | 'insert';

/** One way to build the shop. To add one, write its file in `bench/dbos/src` and list it here. */
export interface Side {
  readonly name: string;
  /** In `bench/dbos/src`, without its ending. It exports `application`. */
  readonly file: string;
  readonly usesRedis: boolean;
  readonly requests: readonly Request[];
  /** The target for its checkouts a second ÷ DBOS's. */
  readonly timesDbos?: number;
  readonly maxRoundTrips?: Partial<Record<Request, number>>;
}

export const DBOS: Side = { name: 'DBOS', file: 'dbos', usesRedis: false, requests: ['checkout'] };

export const STEPS: Side = {
  name: 'Steps, keys in Redis',
  file: 'steps',
  usesRedis: true,
  requests: ['checkout', 'keyed insert', 'insert'],
  timesDbos: 2.5,
  maxRoundTrips: { 'keyed insert': 3, checkout: 8 },
};

export const SIDES: readonly Side[] = [
  DBOS,
  STEPS,
  {
    name: 'Steps, keys in the database',
    file: 'steps',
    usesRedis: false,
    requests: ['checkout'],
    timesDbos: 2,
  },
  {
    name: 'A workflow, keys in Redis',
    file: 'workflow',
    usesRedis: true,
    requests: ['checkout'],
    timesDbos: 2.2,
  },
];
