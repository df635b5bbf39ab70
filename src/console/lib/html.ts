import { Parser } from 'htmlparser2';

/*
 * HTML as plain data. The browser's own parser is closed to the console by its
 * Content-Security-Policy, and nothing that is read here can load or run.
 */

export interface HtmlElement {
  readonly tag: string;
  readonly attributes: Readonly<Partial<Record<string, string>>>;
  readonly children: HtmlNode[];
}
export type HtmlNode = string | HtmlElement;

/** Deeper elements are flattened, so that no walk of the tree overflows the stack. */
const MAX_DEPTH = 100;

const VOID = /^(br|hr|img)$/;
const BLOCK = /^(p|h[1-6]|ul|ol|dl|blockquote|pre|table|hr|div|figure)$/;

export const element = (
  tag: string,
  children: HtmlNode[] = [],
  attributes: HtmlElement['attributes'] = {},
): HtmlElement => ({ tag, attributes, children });

export const isBlock = (node: HtmlNode | undefined): node is HtmlElement =>
  typeof node === 'object' && BLOCK.test(node.tag);

export const textOf = (node: HtmlNode): string =>
  typeof node === 'string' ? node : node.children.map(textOf).join('');

/** Comments and declarations become empty elements with the tag `#other`. */
export function parseHtml(html: string): HtmlNode[] {
  const root = element('');
  const open = [root];
  const add = (node: HtmlNode): unknown => (open[MAX_DEPTH] ?? open.at(-1))?.children.push(node);
  new Parser({
    onopentag: (tag, attributes) => {
      const opened = element(tag, [], attributes);
      add(opened);
      open.push(opened);
    },
    onclosetag: () => open.length > 1 && open.pop(),
    ontext: add,
    oncomment: () => add(element('#other')),
    onprocessinginstruction: () => add(element('#other')),
  }).end(html);
  return root.children;
}

const escape = (text: string): string =>
  text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');

/** Spells HTML as the server's sanitiser does, so that a saved text comes back unchanged. */
export function writeHtml(node: HtmlNode): string {
  if (typeof node === 'string') return escape(node);
  const attributes = Object.entries(node.attributes)
    .map(([name, value = '']) => ` ${name}="${escape(value).replaceAll('"', '&quot;')}"`)
    .join('');
  if (VOID.test(node.tag)) return `<${node.tag}${attributes} />`;
  return `<${node.tag}${attributes}>${node.children.map(writeHtml).join('')}</${node.tag}>`;
}

/** Cuts HTML into its top-level paragraphs, lists and tables. Joined, they are the text again. */
export function splitHtml(html: string): string[] {
  const starts = new Set([0]);
  let depth = 0;
  let followsBlock = false;
  const begin = (block: boolean): void => {
    if (depth > 0) return;
    if (block || followsBlock) starts.add(parser.startIndex);
    followsBlock = block;
  };
  const parser: Parser = new Parser({
    onopentag: (tag) => {
      begin(BLOCK.test(tag));
      depth++;
    },
    onclosetag: () => depth--,
    ontext: (text) => text.trim() && begin(false),
  });
  parser.end(html);
  return [...starts].map((start, at, all) => html.slice(start, all[at + 1])).filter(Boolean);
}
