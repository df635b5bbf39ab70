export const isSameJson = (a: unknown, b: unknown): boolean =>
  JSON.stringify(a) === JSON.stringify(b);

const TOKENS = /"[^"\\]*(?:\\.[^"\\]*)*"|\{\s*\}|\[\s*\]|[{}[\],:]|[^\s{}[\],:"]+/g;

/**
 * Indents JSON, and gives any other text back as it is. It changes white space alone: parsing and
 * printing would round integers past 2^53 and reorder members, and so show a body that was never sent.
 */
export function indentJson(text: string): string {
  try {
    JSON.parse(text);
  } catch {
    return text;
  }
  let depth = 0;
  const newLine = (change: number): string => `\n${'  '.repeat((depth += change))}`;

  return (text.match(TOKENS) ?? [])
    .map((token) => {
      if (token === '{' || token === '[') return token + newLine(1);
      if (token === '}' || token === ']') return newLine(-1) + token;
      if (token === ',') return token + newLine(0);
      return token === ':' ? ': ' : token;
    })
    .join('');
}
