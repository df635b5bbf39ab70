import { accept, refuse, wrongType, type Checked } from '../../fields/checked.js';
import { isCalendarDate, toUtc } from '../../platform/validation/dates.js';

export const DATE_ORDERS = ['dmy', 'mdy'] as const;

export type DateOrder = (typeof DATE_ORDERS)[number];

const MAX_LENGTH = 80;
const DAY_MS = 86_400_000;
const MONTHS =
  'january february march april may june july august september october november december'.split(
    ' ',
  );
const TIME = /(?:T|,? +)(\d{1,2}):(\d\d)(?::(\d\d(?:[.,]\d+)?))? *([ap]m)? *(.*)$/i;
const DATE = /^([a-z]+|\d+)(?:[-/]|\.? *|, *)\b([a-z]+|\d+)(?:[-/]|\.? *|, *)\b(\d+)$/i;
const NOT_A_DATE = wrongType('a date such as 2030-01-31');

/** A day as `2030-01-31`, a time of it as `09:30:00`, and the zone that was written, if any. */
interface Written {
  date: string;
  time: string;
  zone: string;
}

/** Reads a day. Spreadsheets may add midnight to it. */
export function readDate(text: string, order?: DateOrder): Checked<string> {
  const written = readWritten(text, order);
  if (written.kind === 'refused') return written;
  const { date, time } = written.value;
  return /[1-9]/.test(time) ? wrongType('a date with no time of day') : accept(date);
}

/** Reads an instant. One that names no zone is taken in `timeZone`. */
export function readDateTime(text: string, order?: DateOrder, timeZone?: string): Checked<string> {
  const written = readWritten(text, order);
  if (written.kind === 'refused') return written;
  const { date, time, zone } = written.value;
  const instant = toUtc(`${date}T${time}${zone || 'Z'}`);
  if (!instant) return wrongType('a time such as 2030-01-31T09:30:00Z');
  if (zone) return accept(instant);
  if (timeZone) return inZone(Date.parse(instant), timeZone);
  return refuse(
    'ambiguous',
    'has no time zone: send one, as in time_zone=Europe/Paris or time_zone=UTC',
  );
}

function readWritten(given: string, order?: DateOrder): Checked<Written> {
  if (given.length > MAX_LENGTH) return NOT_A_DATE;
  const text = given.normalize('NFKC');
  const [clock = '', hour = '0', minute = '00', second = '00', half, zone = ''] =
    TIME.exec(text) ?? [];
  const date = readDay(text.slice(0, text.length - clock.length), order);
  if (date.kind === 'refused') return date;
  const hours =
    half && Number(hour) <= 12 ? (Number(hour) % 12) + (/p/i.test(half) ? 12 : 0) : hour;
  return accept({ date: date.value, time: `${twoDigits(hours)}:${minute}:${second}`, zone });
}

function readDay(text: string, order?: DateOrder): Checked<string> {
  const [, first = '', second = '', third = ''] = DATE.exec(text) ?? [];
  const day = (year: string, month: string, day: string): string[] =>
    [`${year}-${twoDigits(monthOf(month))}-${twoDigits(day)}`].filter(isCalendarDate);

  let readings: string[];
  if (/^\d{4}$/.test(first)) readings = day(first, second, third);
  else if (third.length === 2)
    return refuse('ambiguous', 'has a year of two digits: write all four');
  else {
    const [dmy, mdy] = [day(third, second, first), day(third, first, second)];
    // A month's name settles the order, and nobody who writes 03.04.2030 means March.
    const settled = /[a-z]/i.test(text)
      ? undefined
      : (order ?? (text.includes('.') ? 'dmy' : undefined));
    readings = settled ? { dmy, mdy }[settled] : [...new Set([...dmy, ...mdy])];
  }
  const [date, other] = readings;
  if (date === undefined) return NOT_A_DATE;
  if (other === undefined) return accept(date);
  const advice = `send date_order=dmy for ${date}, or date_order=mdy for ${other}`;
  return refuse('ambiguous', `is ambiguous: ${advice}`);
}

function monthOf(text: string): string | number {
  if (!/^[a-z]{3,}$/i.test(text)) return text;
  return MONTHS.findIndex((name) => name.startsWith(text.toLowerCase())) + 1;
}

const twoDigits = (number: string | number): string => String(number).padStart(2, '0');

/** Making a formatter takes far longer than using one. */
let last: { timeZone: string; format: Intl.DateTimeFormat } | undefined;

/** The instant at which the zone's clocks show what UTC's do at `shown`. */
function inZone(shown: number, timeZone: string): Checked<string> {
  if (last?.timeZone !== timeZone) {
    last = {
      timeZone,
      format: new Intl.DateTimeFormat('en', { timeZone, timeZoneName: 'longOffset' }),
    };
  }
  const { format } = last;
  const offsetAt = (time: number): number => {
    const [, sign = '+', hours = 0, minutes = 0, seconds = 0] =
      /GMT(.)(\d+):(\d+)(?::(\d+))?/.exec(format.format(time)) ?? [];
    const ms = ((Number(hours) * 60 + Number(minutes)) * 60 + Number(seconds)) * 1000;
    return sign === '+' ? ms : -ms;
  };
  const offsets = [...new Set([offsetAt(shown - DAY_MS), offsetAt(shown + DAY_MS)])];
  const [offset, other] = offsets.filter((each) => offsetAt(shown - each) === each);
  if (offset !== undefined && other === undefined)
    return accept(new Date(shown - offset).toISOString());
  const fault = offset === undefined ? 'is skipped' : 'comes twice';
  return refuse(
    'ambiguous',
    `${fault} when the clocks change in ${timeZone}: add its offset, such as +01:00`,
  );
}
