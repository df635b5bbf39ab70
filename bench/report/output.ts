import { median, quantile } from './statistics.js';

export const MB = 1e6;

const CLEAR_LINE = '\r\x1b[K';
const LOG_EVERY_MS = 10_000;

let last = { label: '', at: 0 };

/** One line that is rewritten on a terminal; elsewhere a line for each step, and every 10 s. */
export function progress(label: string, done?: number, total?: number): void {
  const share = done !== undefined && total ? ` ${Math.round((100 * done) / total)}%` : '';
  const line = `[${Math.round(process.uptime())} s] ${label}${share}`;
  if (process.stderr.isTTY) {
    process.stderr.write(CLEAR_LINE + line);
  } else if (label !== last.label || Date.now() - last.at > LOG_EVERY_MS) {
    last = { label, at: Date.now() };
    process.stderr.write(`${line}\n`);
  }
}

export function print(paragraph: string): void {
  if (process.stderr.isTTY) process.stderr.write(CLEAR_LINE);
  console.log(`${paragraph}\n`);
}

export function printTable(header: readonly string[], rows: readonly (readonly string[])[]): void {
  const widths = header.map((title, column) =>
    Math.max(3, title.length, ...rows.map((row) => row[column]?.length ?? 0)),
  );
  const line = (cells: readonly string[]): string =>
    `| ${widths.map((width, column) => (cells[column] ?? '').padEnd(width)).join(' | ')} |`;
  print([header, widths.map((width) => '-'.repeat(width)), ...rows].map(line).join('\n'));
}

export function number(value: number, digits = 0): string {
  return value.toLocaleString('en-US', {
    minimumFractionDigits: digits,
    maximumFractionDigits: digits,
  });
}

/** The median, and in brackets the middle half. */
export function spread(values: readonly number[], digits = 0): string {
  const [low, high] = [0.25, 0.75].map((share) => number(quantile(values, share), digits));
  return `${number(median(values), digits)} (${low ?? ''}–${high ?? ''})`;
}
