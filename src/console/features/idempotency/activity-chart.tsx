import './activity-chart.css';
import { useParentSize } from '@visx/responsive';
import { scaleBand, scaleLinear } from '@visx/scale';
import { BarStack } from '@visx/shape';
import { memo, useState, type KeyboardEvent, type ReactNode } from 'react';
import { formatClock, formatCount } from '../../lib/format.js';
import type { Minute } from './model.js';

const SERIES = { first_runs: 'First runs', replays: 'Replays', refusals: 'Refusals' };
type Series = keyof typeof SERIES;
const SERIES_NAMES = Object.keys(SERIES) as Series[];

const HEIGHT = 176;
const MARGIN = { top: 8, bottom: 22, left: 36 };
const compact = new Intl.NumberFormat('en', { notation: 'compact' });
const colorOf = (series: Series): string => `var(--series-${SERIES_NAMES.indexOf(series) + 1})`;

/** Each series' colour and name, with its sum over `minutes`. */
export function Legend({ minutes }: { minutes: readonly Minute[] }): ReactNode {
  return (
    <ul className="legend">
      {SERIES_NAMES.map((series) => (
        <li key={series}>
          <i style={{ background: colorOf(series) }} />
          {SERIES[series]}{' '}
          <strong>{formatCount(minutes.reduce((sum, minute) => sum + minute[series], 0))}</strong>
        </li>
      ))}
    </ul>
  );
}

/** Memoized: its 180 bars need no redrawing when the key list below turns a page. */
export const ActivityChart = memo(function ActivityChart({
  minutes,
}: {
  minutes: readonly Minute[];
}): ReactNode {
  const { parentRef, width } = useParentSize({ debounceTime: 50 });
  const [pointedAt, pointAt] = useState<number>();
  const peak = Math.max(...minutes.map((m) => m.first_runs + m.replays + m.refusals));
  const x = scaleBand({
    domain: minutes.map(({ minute }) => minute),
    range: [MARGIN.left, Math.max(width, MARGIN.left)],
    padding: 0.28,
  });
  const y = scaleLinear<number>({
    domain: [0, Math.max(peak, 4)],
    range: [HEIGHT - MARGIN.bottom, MARGIN.top],
  }).nice(4);
  const last = minutes.length - 1;
  const clamp = (index: number): number => Math.min(Math.max(index, 0), last);
  const centre = ({ minute }: Minute): number => (x(minute) ?? 0) + x.bandwidth() / 2;
  const labelled = minutes.filter(
    ({ minute }, index) =>
      index < last - 2 && new Date(minute).getMinutes() % (width < 480 ? 20 : 10) === 0,
  );
  const active = pointedAt === undefined ? undefined : minutes[pointedAt];

  const onKeyDown = ({ key }: KeyboardEvent): void => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
    if (step) pointAt(clamp((pointedAt ?? last) + step));
  };
  return (
    <div
      ref={parentRef}
      className="chart"
      role="group"
      aria-label="Requests a minute. The left and right arrow keys read each minute."
      tabIndex={0}
      onKeyDown={onKeyDown}
      onFocus={() => pointAt(pointedAt ?? last)}
      onBlur={() => pointAt(undefined)}
      onPointerLeave={() => pointAt(undefined)}
      onPointerMove={({ clientX, currentTarget }) => {
        const offset = clientX - currentTarget.getBoundingClientRect().left - MARGIN.left;
        pointAt(clamp(Math.floor(offset / x.step())));
      }}
    >
      <svg width="100%" height={HEIGHT} aria-hidden>
        {y.ticks(4).map((tick) => (
          <g key={tick} transform={`translate(0 ${y(tick)})`}>
            <line x1={MARGIN.left} x2="100%" />
            <text x={MARGIN.left - 8} dy="0.32em" textAnchor="end">
              {compact.format(tick)}
            </text>
          </g>
        ))}
        {labelled.map((minute) => (
          <text key={minute.minute} x={centre(minute)} y={HEIGHT - 4} textAnchor="middle">
            {formatClock(minute.minute)}
          </text>
        ))}
        {active && (
          <rect
            className="chart-cursor"
            x={centre(active) - x.step() / 2}
            width={x.step()}
            height={y(0)}
          />
        )}
        <BarStack
          data={[...minutes]}
          keys={SERIES_NAMES}
          x={({ minute }) => minute}
          xScale={x}
          yScale={y}
          color={colorOf}
          rx={1}
        />
      </svg>
      {peak === 0 && <p className="chart-empty">No request with a key in the last hour</p>}
      <div aria-live="polite">
        {active && (
          <div
            className="chart-tip"
            style={
              centre(active) > width / 2
                ? { right: width - centre(active) + 12 }
                : { left: centre(active) + 12 }
            }
          >
            <strong>{formatClock(active.minute)}</strong>
            <Legend minutes={[active]} />
          </div>
        )}
      </div>
    </div>
  );
});
