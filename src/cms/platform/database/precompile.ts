import type { Compilable, CompiledQuery } from 'kysely';

/** Stands where a value will go. To Kysely it is a parameter like any other. */
class Slot {
  constructor(readonly name: PropertyKey) {}
}

/**
 * Compiles a query once, for a hot path on which building it costs more than running it.
 * `build` gets stand-ins for the values: it may pass them on, but not look at them.
 */
export function precompile<Values extends object, Row>(
  build: (values: Values) => Compilable<Row>,
): (values: Values) => CompiledQuery<Row> {
  const slots = new Proxy({} as Values, { get: (_, name) => new Slot(name) });
  const { query, queryId, sql, parameters } = build(slots).compile();
  return (values) => ({
    query,
    queryId,
    sql,
    parameters: parameters.map((parameter) =>
      parameter instanceof Slot ? values[parameter.name as keyof Values] : parameter,
    ),
  });
}
