export function quantile(values: readonly number[], share: number): number {
  const sorted = Float64Array.from(values).sort();
  const position = (sorted.length - 1) * share;
  const below = sorted[Math.floor(position)] ?? NaN;
  const above = sorted[Math.ceil(position)] ?? NaN;
  return below + (above - below) * (position % 1);
}

export function median(values: readonly number[]): number {
  return quantile(values, 0.5);
}

export function sum(values: readonly number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

export function mean(values: readonly number[]): number {
  return sum(values) / values.length;
}

/** About the 95% confidence interval of the median, from ranks alone. */
export function medianInterval(values: readonly number[]): [low: number, high: number] {
  const reach = Math.min(0.5, 0.98 / Math.sqrt(values.length));
  return [quantile(values, 0.5 - reach), quantile(values, 0.5 + reach)];
}

/** One ratio for each round, so that what slowed both in that round cancels out. */
export function ratios(tops: readonly number[], bottoms: readonly number[]): number[] {
  return tops.map((top, round) => top / (bottoms[round] ?? NaN));
}

export function pluck<Name extends string>(
  rows: readonly Record<Name, number>[] | undefined,
  name: Name,
): number[] {
  return rows?.map((row) => row[name]) ?? [];
}
