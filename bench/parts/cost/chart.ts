import { number } from '../../report/output.js';
import { median, pluck, quantile } from '../../report/statistics.js';
import { FORM_LABELS, isOurs, usesRedis } from '../../rig/orders-app.js';
import { WORKLOAD_LABELS, type Cell } from './cell.js';

const WIDTH = 720;
const TOP = 62;
const ROW = 24;
const GROUP_GAP = 16;
const BAR = { left: 260, longest: 350, height: 16 };
// Mid tones, since an image can't know whether the page around it is light or dark.
const INK = '#777f89';
const OURS = '#3b82f6';
const OTHERS = '#9aa2ad';

/** Bars of the server's CPU time a request, with Redis's own beside them. */
export function drawChart(cells: readonly Cell[]): string {
  const most = Math.max(...cells.map((cell) => barEnd(cell)));
  const shapes: string[] = [];
  let y = TOP - GROUP_GAP;
  for (const [index, cell] of cells.entries()) {
    if (cell.workload !== cells[index - 1]?.workload) {
      y += GROUP_GAP;
      shapes.push(text(8, y + 13, WORKLOAD_LABELS[cell.workload], 'font-weight="700"'));
    }
    shapes.push(...drawRow(cell, y, BAR.longest / most));
    y += ROW;
  }
  const title = 'CPU time a request, in µs (less is better)';
  const legend =
    'Solid: the server, as the median and middle half of the rounds. Pale: Redis itself.';
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${y + 4}" viewBox="0 0 ${WIDTH} ${y + 4}" role="img" font-family="system-ui, sans-serif" font-size="13" fill="${INK}">`,
    `<title>${title}</title>`,
    text(8, 22, title, 'font-size="16" font-weight="700"'),
    text(8, 42, legend),
    ...shapes,
    '</svg>\n',
  ].join('\n');
}

function drawRow(cell: Cell, y: number, pixelsPerMicro: number): string[] {
  const x = (micros: number): number => Math.round(BAR.left + micros * pixelsPerMicro);
  const cpu = pluck(cell.turns, 'cpuMicros');
  const [server, redis] = [median(cpu), redisCpu(cell)];
  const fill = isOurs(cell.form) && cell.form !== 'baseline' ? OURS : OTHERS;
  const bar = (from: number, to: number, opacity: number): string =>
    `<rect x="${x(from)}" y="${y}" width="${x(to) - x(from)}" height="${BAR.height}" fill="${fill}" opacity="${opacity}"/>`;
  const [low, high] = [x(quantile(cpu, 0.25)), x(quantile(cpu, 0.75))];
  const figure = number(server) + (redis > 0 ? ` + ${number(redis)}` : '');
  return [
    text(BAR.left - 10, y + 13, FORM_LABELS[cell.form], 'text-anchor="end"'),
    bar(0, server, 1),
    bar(server, server + redis, 0.35),
    `<path d="M${low} ${y + 4}v8m0 -4H${high}m0 -4v8" fill="none" stroke="#59616b" stroke-width="1.5"/>`,
    text(x(barEnd(cell)) + 8, y + 13, figure, 'font-weight="600"'),
  ];
}

function redisCpu({ form, workload, turns }: Cell): number {
  return usesRedis(form) && workload !== 'no-key' ? median(pluck(turns, 'redisCpuMicros')) : 0;
}

function barEnd(cell: Cell): number {
  const cpu = pluck(cell.turns, 'cpuMicros');
  return Math.max(median(cpu) + redisCpu(cell), quantile(cpu, 0.75));
}

function text(x: number, y: number, content: string, attributes = ''): string {
  return `<text x="${x}" y="${y}" ${attributes}>${content}</text>`;
}
