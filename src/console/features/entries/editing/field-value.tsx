import clsx from 'clsx';
import type { ReactNode } from 'react';
import type { FieldDefinition } from '../../../api/types.js';
import type { Paragraph } from '../../../field-types/field-type.js';
import { paragraphsOf, previewOf, typeOf } from '../../../field-types/index.js';
import { Difference } from '../../../forms/versioned/difference.js';
import { changesBetween } from '../../../lib/diff.js';

/** A longer run of paragraphs that have not changed is folded away. */
const MAX_UNFOLDED = 2;

interface FieldValueProps {
  readonly field: FieldDefinition;
  /** As a form holds it. */
  readonly text: string;
  /** Another version, against which a text's differences are marked. */
  readonly other?: string;
}

/** A field's value for reading: links and files by their names. */
export function FieldValue({ field, text, other }: FieldValueProps): ReactNode {
  const { Value, paragraphs } = typeOf(field);
  if (text && Value) return <Value field={field} text={text} />;
  if (other === undefined) return previewOf(field, text);
  if (!text || !paragraphs) {
    return <Difference text={previewOf(field, text)} from={previewOf(field, other)} />;
  }
  return (
    <div className="paragraphs">
      {compare(field, text, other).map(({ same, own, others }, at) => [
        <Paragraphs key={`same-${at}`} shown={same} others={same} />,
        <Paragraphs key={at} shown={own} others={others} />,
      ])}
    </div>
  );
}

/** A revision's value. Below each paragraph that has changed stands what it is today. */
export function FieldChanges(props: {
  field: FieldDefinition;
  then: string;
  today: string;
}): ReactNode {
  const { field, then, today } = props;
  if (!typeOf(field).paragraphs || !(then || today)) {
    return <FieldValue field={field} text={then} other={today} />;
  }
  return (
    <div className="paragraphs">
      {compare(field, then, today).map(({ same, own, others }, at) => [
        same.length > MAX_UNFOLDED ? (
          <details key={`same-${at}`}>
            <summary>{same.length} parts as they are today</summary>
            <div className="paragraphs">
              <Paragraphs shown={same} others={same} />
            </div>
          </details>
        ) : (
          <Paragraphs key={`same-${at}`} shown={same} others={same} />
        ),
        (own.length > others.length ? own : others).map((_, pair) => {
          const [was, is] = [own.slice(pair, pair + 1), others.slice(pair, pair + 1)];
          return (
            <div key={pair}>
              <Paragraphs shown={was} others={is} side="then" />
              <Paragraphs shown={is} others={was} side="today" />
            </div>
          );
        }),
      ])}
    </div>
  );
}

/** Paragraphs that two versions share, and then those in which they differ. */
type Passage = Readonly<Record<'same' | 'own' | 'others', readonly Paragraph[]>>;

const keyOf = ({ labels, text, markup = text }: Paragraph): string =>
  [...labels, markup].join('\n');

function compare(field: FieldDefinition, text: string, other: string): Passage[] {
  const [own, others] = [paragraphsOf(field, text), paragraphsOf(field, other)];
  const passages: Passage[] = [];
  let [at, otherAt] = [0, 0];
  for (const { start, end, items } of changesBetween(own.map(keyOf), others.map(keyOf))) {
    const otherStart = otherAt + start - at;
    otherAt = otherStart + items.length;
    passages.push({
      same: own.slice(at, start),
      own: own.slice(start, end),
      others: others.slice(otherStart, otherAt),
    });
    at = end;
  }
  return [...passages, { same: own.slice(at), own: [], others: [] }];
}

function Paragraphs(props: {
  shown: readonly Paragraph[];
  others: readonly Paragraph[];
  side?: 'then' | 'today';
}): ReactNode {
  const { shown, others, side } = props;
  return shown.map(({ field, text, labels, markup }, at) => {
    const other = others[at];
    const isAlike = other?.field.field_type === field.field_type;
    const notes = [
      side && { then: 'This revision', today: 'Today' }[side],
      labels.join(' › '),
      other?.text === text && other.markup !== markup && 'formatted differently',
    ].filter(Boolean);
    return (
      <div key={at} className={clsx('paragraph', side && `paragraph-${side}`)}>
        {notes.length > 0 && <small>{notes.join(' · ')}</small>}
        <FieldValue field={field} text={text} other={isAlike ? other.text : ''} />
      </div>
    );
  });
}
