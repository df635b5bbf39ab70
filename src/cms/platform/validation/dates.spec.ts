import { describe, expect, it } from '@jest/globals';
import fc from 'fast-check';
import { isCalendarDate, toUtc, whyNotATime, withPlusRestored } from './dates.js';

describe('dates', () => {
  it.each(['2024-02-29', '0001-01-01', '9999-12-31'])('accepts %s', (text) => {
    expect(isCalendarDate(text)).toBe(true);
  });

  it.each(['2023-02-29', '2024-04-31', '2024-13-01', '2024-1-1', '2024-01-01\n', ''])(
    'refuses %j',
    (text) => expect(isCalendarDate(text)).toBe(false),
  );
});

describe('times', () => {
  it.each([
    ['2030-01-31T09:30:00Z', '2030-01-31T09:30:00.000Z'],
    ['2030-01-01t00:30:00.5+01:00', '2029-12-31T23:30:00.500Z'],
    ['2030-01-31T09:30:00.123456000z', '2030-01-31T09:30:00.123456Z'],
    ['2030-01-31 09:30Z', '2030-01-31T09:30:00.000Z'],
    ['2030-01-31T09:30+0200', '2030-01-31T07:30:00.000Z'],
    ['2030-01-31 09:30:15 -0330', '2030-01-31T13:00:15.000Z'],
    ['2030-01-31 09:30:15,25+02', '2030-01-31T07:30:15.250Z'],
    ['2030-01-31 09:30:15 UTC', '2030-01-31T09:30:15.000Z'],
  ])('spells %s as %s', (text, utc) => expect(toUtc(text)).toBe(utc));

  it.each([
    '2030-02-30T00:00:00Z',
    '2030-01-01T24:00:00Z',
    '2030-01-01T00:00:00',
    '2030-01-01T00:00:00+25:00',
    '9999-12-31T23:59:59-01:00',
    '2030-01-01',
  ])('refuses %s', (text) => expect(toUtc(text)).toBeUndefined());

  it.each(['2030-01-31T09:30 02:00', '2030-01-31 09:30:00.0 0200', '2030-01-31 09:30:00  02'])(
    'reads %s from a query string',
    (text) => expect(toUtc(withPlusRestored(text))).toBe('2030-01-31T07:30:00.000Z'),
  );

  it('says when only the zone is missing, and never takes the time for an offset', () => {
    expect(whyNotATime(withPlusRestored('2030-01-31 09:30'))).toMatch(/no time zone/);
    expect(whyNotATime('2030-02-31 09:30')).toMatch(/must be a time/);
  });

  it('leaves alone what Date itself writes', () => {
    const dates = fc.date({ min: new Date('0001'), max: new Date('9999'), noInvalidDate: true });
    fc.assert(
      fc.property(dates, (date) => toUtc(date.toISOString()) === date.toISOString()),
      { seed: 1 },
    );
  });
});
