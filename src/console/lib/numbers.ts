const PLAIN = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i;
const DECIMAL_COMMA = /^[-+]?\d*,\d+$/;
/** One comma before three digits is a decimal mark in some countries, and groups digits in others. */
const AMBIGUOUS = /^[-+]?[1-9]\d{0,2},\d{3}$/;
/** Groups of three digits, and then perhaps a fraction after another mark. */
const GROUPED = /^([-+]?[1-9]\d{0,2}([\s,.'’])\d{3}(?:\2\d{3})*)(?:(?!\2)[.,](\d+))?$/;

/**
 * Respells a number as people type it (`19,90`, `1 234,5`, `1,234.5`) the way JavaScript reads it.
 * Throws if it is no number, or could be two. A single point is always the decimal mark, since
 * that is how saved numbers are shown.
 */
export function normalizeNumber(typed: string, locale?: string): string {
  const text = typed.trim().replace('−', '-');
  if (PLAIN.test(text)) return text;
  const [whole, decimal] = [text.replace(',', ''), text.replace(',', '.')];
  if (AMBIGUOUS.test(text) && !(0.5).toLocaleString(locale).includes(',')) {
    throw new Error(`This could be ${whole} or ${decimal}. Enter one of those.`);
  }
  if (DECIMAL_COMMA.test(text)) return decimal;
  const [, digits, mark = '', fraction = '0'] = GROUPED.exec(text) ?? [];
  if (!digits) throw new Error('Enter a number, such as 12.5.');
  return `${digits.replaceAll(mark, '')}.${fraction}`;
}
