import { lazy, Suspense, type ReactNode } from 'react';
import type { FieldDefinition } from '../api/types.js';
import { Field } from '../forms/field.js';
import { SelectField, TextAreaField } from '../forms/inputs.js';
import { mergeLists } from '../lib/diff.js';
import { isBlock, parseHtml, splitHtml, type HtmlNode } from '../lib/html.js';
import { Loading } from '../ui/states.js';
import { plainProps, type FieldType, type InputProps, type Paragraph } from './field-type.js';
import { text } from './text.js';

const RichTextEditor = lazy(() => import('./editor/editor.js'));

const FORMATS = { html: 'HTML', markdown: 'Markdown', '': 'None: kept as typed' };
const SEPARATORS = { html: '', markdown: '\n\n', '': '\n' };

const separatorOf = ({ format }: FieldDefinition): string => SEPARATORS[format ?? ''];

function split(field: FieldDefinition, typed: string): string[] {
  if (typed === '') return [];
  return field.format === 'html' ? splitHtml(typed) : typed.split(separatorOf(field));
}

export const richText: FieldType = {
  ...text,
  label: 'Rich text',
  Input: RichTextInput,
  column: () => undefined,
  paragraphs: (typed, field) =>
    split(field, typed)
      .filter((paragraph) => paragraph.trim())
      .map((paragraph) => ({
        field: { name: field.name, field_type: 'text' },
        ...(field.format === 'html' ? readable(paragraph) : { text: paragraph, labels: [] }),
      })),
  merge: (field, { base, mine, theirs }, { choose }) => {
    const join = (paragraphs: readonly string[]): string => paragraphs.join(separatorOf(field));
    const stretches = mergeLists({
      base: split(field, base),
      mine: split(field, mine),
      theirs: split(field, theirs),
    });
    let position = 1;
    const paragraphs = stretches.flatMap((stretch, at) => {
      const label = `Paragraph ${position}`;
      position += ('items' in stretch ? stretch.items : stretch.mine).filter(Boolean).length;
      if ('items' in stretch) return stretch.items;
      const texts = {
        base: join(stretch.base),
        mine: join(stretch.mine),
        theirs: join(stretch.theirs),
      };
      const both =
        stretch.base.length === 0 ? join([...stretch.theirs, ...stretch.mine]) : undefined;
      const isWhole = texts.mine === mine && texts.theirs === theirs;
      return split(field, choose(String(at), isWhole ? '' : label, texts, both));
    });
    return join(paragraphs);
  },
  settings: {
    Inputs: ({ path }) => (
      <SelectField name={`${path}.format`} label="Format" options={Object.entries(FORMATS)} />
    ),
    // A saved field with no format may hold anything, which sanitising would change.
    initial: ({ field_type, format }) => ({
      format: field_type === 'rich_text' ? (format ?? '') : 'html',
    }),
    pick: ({ format }) => ({ format: format || null }),
    describe: ({ format }) => (format ? [FORMATS[format]] : []),
  },
};

function RichTextInput(props: InputProps): ReactNode {
  const { field, label, readOnly, compact } = props;
  const format = field?.format;
  if (compact) return <text.Input {...props} />;
  if (!format) return <TextAreaField {...plainProps(props)} rows={7} />;
  return (
    <Field {...plainProps(props)}>
      {(control) => (
        <Suspense fallback={<Loading />}>
          <RichTextEditor key={format} {...{ format, label, readOnly, control }} />
        </Suspense>
      )}
    </Field>
  );
}

const KINDS: readonly (readonly [RegExp, string])[] = [
  [/^h\d$/, 'Heading'],
  [/^[uo]l$/, 'List'],
  [/^blockquote$/, 'Quotation'],
  [/^pre$/, 'Code'],
  [/^table$/, 'Table'],
];

/** A paragraph of HTML as plain text, with what its links and pictures point to. */
function readable(markup: string): Omit<Paragraph, 'field'> {
  const nodes = parseHtml(markup);
  const tag = isBlock(nodes[0]) ? nodes[0].tag : '';
  const labels = KINDS.filter(([tags]) => tags.test(tag)).map(([, label]) => label);
  return { text: nodes.map(wordsOf).join('').trim(), labels, markup: markup.trim() };
}

function wordsOf(node: HtmlNode): string {
  if (typeof node === 'string') return node;
  const { tag, attributes, children } = node;
  const words = children.map(wordsOf).join('');
  if (tag === 'img')
    return `[${[attributes.src?.split('/').pop(), attributes.alt].filter(Boolean).join(': ')}]`;
  if (tag === 'a' && attributes.href) return `${words} (${attributes.href})`;
  if (tag === 'li') return `\n• ${words.trim()}`;
  if (tag === 'td' || tag === 'th') return `${words.trim()} | `;
  if (tag === 'hr') return '———';
  return /^(br|tr|p|h\d)$/.test(tag) ? `${words}\n` : words;
}
