import { number, print, printTable } from './output.js';
import { median, medianInterval } from './statistics.js';

export interface Target {
  readonly name: string;
  readonly figure: string;
  readonly target: string;
  readonly met: boolean;
  /** The target lies inside the figure's confidence interval: another run may say otherwise. */
  readonly close: boolean;
}

export interface Goal {
  readonly is: '≤' | '≥' | '=';
  readonly limit: number;
  readonly unit?: string;
  readonly digits?: number;
}

/** Judges one figure, or the median of one for each round. */
export function judge(name: string, measured: number | readonly number[], goal: Goal): Target {
  const { is, limit, unit = '', digits = 2 } = goal;
  const values = typeof measured === 'number' ? [measured] : measured;
  const [low, high] = medianInterval(values);
  const meets = (value: number): boolean =>
    ({ '≤': value <= limit, '≥': value >= limit, '=': value === limit })[is];
  const interval = values.length > 1 ? ` [${number(low, digits)}–${number(high, digits)}]` : '';
  return {
    name,
    figure: number(median(values), digits) + unit + interval,
    target: `${is} ${limit.toLocaleString('en-US')}${unit}`,
    met: meets(median(values)),
    close: meets(low) !== meets(high),
  };
}

export function printTargets(targets: readonly Target[]): void {
  printTable(
    ['What', 'Measured', 'Target', 'Result'],
    targets.map(({ name, figure, target, met, close }) => {
      const result = (met ? 'met' : '**missed**') + (close ? ', within the noise' : '');
      return [name, figure, target, result];
    }),
  );
  print(
    'A ratio is taken within each round. Square brackets hold the 95% confidence interval of the ' +
      'median over the rounds; round brackets, above, hold their middle half. 1 MB is 10⁶ bytes.',
  );
}
