import './nested.css';
import clsx from 'clsx';
import {
  ArrowDown,
  ArrowUp,
  ChevronDown,
  ChevronRight,
  Copy,
  GripVertical,
  Plus,
  Trash2,
} from 'lucide-react';
import { useRef, useState, type DragEvent, type ReactNode } from 'react';
import { flushSync } from 'react-dom';
import { useFormState } from 'react-hook-form';
import { usePartErrors, type ControlProps, type Part } from '../../forms/field.js';
import { newKey } from '../../lib/new-key.js';
import { Button, IconButton } from '../../ui/button.js';

/** A longer list starts collapsed, as an outline. */
const MAX_OPEN = 5;

interface ItemListProps extends Pick<ControlProps, 'name' | 'ref'> {
  readonly items: readonly string[];
  readonly onChange: (items: readonly string[]) => void;
  /** What can be added. Each label follows the word "Add". */
  readonly additions: readonly { text: string; label: string }[];
  readonly readOnly?: boolean;
  readonly kindOf: (text: string) => string;
  /** Given for items of several fields, which get a heading and can be collapsed. */
  readonly summaryOf?: (text: string) => string;
  readonly problemOf: (text: string) => string | undefined;
  readonly children: (part: Part, title: string) => ReactNode;
}

/** Items have no ids. Their keys move with them, so that each keeps its inputs and its focus. */
interface Row {
  readonly key: string;
  readonly text: string;
}

/** An ordered list whose items are added, moved, duplicated, collapsed and removed. */
export function ItemList({ ref, ...props }: ItemListProps): ReactNode {
  const { name, items, additions, readOnly, kindOf, summaryOf } = props;
  const [keys, setKeys] = useState(() => items.map(newKey));
  const [collapsed, setCollapsed] = useState(summaryOf && keys.length > MAX_OPEN ? keys : []);
  const [last, setLast] = useState<{ news: string; removed?: Row & { at: number } }>();
  const [dragged, setDragged] = useState<{ from: number; to: number }>();
  const list = useRef<HTMLOListElement>(null);
  const { errors, clear } = usePartErrors(name);
  const { isSubmitted } = useFormState();

  if (keys.length < items.length) setKeys(items.map((_, at) => keys[at] ?? newKey()));
  const rows = items.map((text, at): Row => ({ key: keys[at] ?? String(at), text }));
  const isFaulty = ({ text }: Row, at: number): boolean =>
    [...errors.keys()].some((part) => `${part}/`.startsWith(`${name}/${at}/`)) ||
    (isSubmitted && props.problemOf(text) !== undefined);
  const hidesFault = rows.filter((row, at) => collapsed.includes(row.key) && isFaulty(row, at));
  if (hidesFault.length > 0) {
    setCollapsed(collapsed.filter((key) => !hidesFault.some((row) => row.key === key)));
  }

  const rearrange = (next: readonly Row[], change: typeof last): void => {
    // The server's errors name places, which no longer hold the same items.
    clear();
    setKeys(next.map(({ key }) => key));
    setLast(change);
    props.onChange(next.map(({ text }) => text));
  };
  const insert = (at: number, text: string, verb: string): void => {
    const news = `${kindOf(text)} ${at + 1} ${verb}.`;
    flushSync(() => rearrange(rows.toSpliced(at, 0, { key: newKey(), text }), { news }));
    const inputs =
      '.item-body :is(input, textarea, select, [contenteditable], button:not([role=toolbar] *))';
    list.current?.children[at]?.querySelector<HTMLElement>(inputs)?.focus();
  };
  const move = (from: number, to: number): void => {
    const moved = rows.slice(from, from + 1);
    const news = `Moved to place ${to + 1} of ${rows.length}.`;
    rearrange(rows.toSpliced(from, 1).toSpliced(to, 0, ...moved), { news });
  };
  const dragTo = (event: DragEvent, to: number): void => {
    if (!dragged) return;
    event.preventDefault();
    // An editor under the pointer would take the drop for text.
    event.stopPropagation();
    if (event.type === 'drop') {
      move(dragged.from, to);
      setDragged(undefined);
    } else if (dragged.to !== to) setDragged({ ...dragged, to });
  };

  const allCollapsed = rows.every(({ key }) => collapsed.includes(key));
  const removed = last?.removed;
  return (
    <div className="items">
      <ol ref={list}>
        {rows.map((row, at) => {
          const { key, text } = row;
          const title = `${kindOf(text)} ${at + 1}`;
          const isOpen = !collapsed.includes(key);
          const part = {
            name: `${name}/${at}`,
            value: text,
            onChange: (typed: string) => props.onChange(items.with(at, typed)),
          };
          return (
            <li
              key={key}
              className={clsx(
                'item',
                !summaryOf && 'item-plain',
                dragged?.to === at && 'item-target',
              )}
              aria-label={summaryOf && title}
              onDragOverCapture={(event) => dragTo(event, at)}
              onDropCapture={(event) => dragTo(event, at)}
            >
              <div className="item-header">
                {!readOnly && (
                  <span
                    className="item-grip"
                    title="Drag to move"
                    draggable
                    onDragStart={({ dataTransfer }) => {
                      // Some browsers start no drag that carries no data.
                      dataTransfer.setData('application/x-list-item', title);
                      setDragged({ from: at, to: at });
                    }}
                    onDragEnd={() => setDragged(undefined)}
                  >
                    <GripVertical />
                  </span>
                )}
                {summaryOf && (
                  <button
                    type="button"
                    className="item-title"
                    aria-expanded={isOpen}
                    onClick={() =>
                      setCollapsed(
                        isOpen ? [...collapsed, key] : collapsed.filter((other) => other !== key),
                      )
                    }
                  >
                    {isOpen ? <ChevronDown /> : <ChevronRight />}
                    <strong>{kindOf(text)}</strong>
                    {!isOpen && <span className="muted truncate">{summaryOf(text)}</span>}
                  </button>
                )}
                {!readOnly && (
                  <div className="item-tools">
                    <IconButton
                      label={`Move ${title} up`}
                      icon={ArrowUp}
                      unavailable={at === 0}
                      onClick={() => move(at, at - 1)}
                    />
                    <IconButton
                      label={`Move ${title} down`}
                      icon={ArrowDown}
                      unavailable={at === rows.length - 1}
                      onClick={() => move(at, at + 1)}
                    />
                    <IconButton
                      label={`Duplicate ${title}`}
                      icon={Copy}
                      onClick={() => insert(at + 1, text, 'added as a copy')}
                    />
                    <IconButton
                      label={`Delete ${title}`}
                      icon={Trash2}
                      onClick={() =>
                        rearrange(rows.toSpliced(at, 1), {
                          news: `${title} deleted.`,
                          removed: { ...row, at },
                        })
                      }
                    />
                  </div>
                )}
              </div>
              {isOpen && (
                <div className="item-body stack">
                  {summaryOf && errors.has(part.name) && (
                    <p className="field-error" role="alert">
                      {errors.get(part.name)}
                    </p>
                  )}
                  {props.children(part, title)}
                </div>
              )}
            </li>
          );
        })}
      </ol>
      <div className="row">
        {readOnly && rows.length === 0 && <span className="muted">None</span>}
        {!readOnly &&
          additions.map(({ text, label }, at) => (
            <Button
              key={at}
              ref={at === 0 ? ref : undefined}
              icon={Plus}
              aria-label={`Add ${label}`}
              onClick={() => insert(rows.length, text, 'added')}
            >
              {summaryOf ? label : 'Add'}
            </Button>
          ))}
        <span className={removed ? 'muted' : 'visually-hidden'} role="status">
          {last?.news}
        </span>
        {removed && (
          <Button variant="ghost" onClick={() => insert(removed.at, removed.text, 'is back')}>
            Bring it back
          </Button>
        )}
        {summaryOf && rows.length > 1 && (
          <Button
            variant="ghost"
            className="items-toggle"
            onClick={() => setCollapsed(allCollapsed ? [] : keys)}
          >
            {allCollapsed ? 'Expand all' : 'Collapse all'}
          </Button>
        )}
      </div>
    </div>
  );
}
