import './conflict.css';
import type { ReactNode } from 'react';
import { changesBetween } from '../../lib/diff.js';

const SEGMENTER = new Intl.Segmenter(undefined, { granularity: 'word' });

const wordsOf = (text: string): string[] =>
  Array.from(SEGMENTER.segment(text), ({ segment }) => segment);

/** A text, with the words marked that another version lacks. */
export function Difference({ text, from }: { text: string; from: string }): ReactNode {
  if (!text) return <span className="muted">Empty</span>;
  if (text === from) return text;
  const words = wordsOf(text);
  const runs: { start: number; end: number }[] = [];
  for (const { start, end } of changesBetween(words, wordsOf(from))) {
    const last = runs.at(-1);
    // Marks that only a space divides read better as one.
    if (last && !words.slice(last.end, start).join('').trim()) last.end = end;
    else if (end > start) runs.push({ start, end });
  }
  return (
    <>
      {runs.map(({ start, end }, at) => [
        words.slice(runs[at - 1]?.end ?? 0, start).join(''),
        <mark key={at} className="difference">
          {words.slice(start, end).join('')}
        </mark>,
      ])}
      {words.slice(runs.at(-1)?.end ?? 0).join('')}
    </>
  );
}
