import { element, parseHtml, textOf, writeHtml } from '../../lib/html.js';
import type { HtmlElement, HtmlNode } from '../../lib/html.js';

const DROPPED = /^(#other|head|title|meta|link|style|script|xml|iframe|object|embed|svg)$/;
const KEPT =
  /^(p|div|h[1-6]|ul|ol|li|blockquote|pre|code|hr|br|a|img|table|tr|td|th|b|strong|i|em|u|s|del|strike)$/;
const KEPT_ATTRIBUTES = /^(href|src|alt|start|colspan|rowspan)$/;

/** Google Docs formats text by styles alone. */
const STYLED: readonly (readonly [string, RegExp])[] = [
  ['strong', /(^|[;\s])font-weight:\s*(bold|[6-9]00)/],
  ['em', /(^|[;\s])font-style:\s*italic/],
  ['u', /text-decoration[^;]*underline/],
  ['s', /text-decoration[^;]*line-through/],
];

/**
 * Keeps the structure and the emphasis of pasted HTML, without its fonts and colours. A picture that
 * is not on the web can't be linked to, so it is left out and counted.
 */
export function cleanPaste(html: string): { html: string; lostPictures: number } {
  let lostPictures = 0;
  const clean = (node: HtmlNode, inLink: boolean): HtmlNode[] => {
    if (typeof node === 'string') return [node];
    const { tag, attributes } = node;
    const { style = '', src = '' } = attributes;
    if (DROPPED.test(tag) || isListMarker(node)) return [];
    if (tag === 'img' && !/^(https?:\/)?\//i.test(src)) {
      lostPictures++;
      return [];
    }
    let children = withWordLists(node.children).flatMap((child) =>
      clean(child, inLink || tag === 'a'),
    );
    for (const [mark, pattern] of tag === 'span' ? STYLED : []) {
      if (pattern.test(style) && !(inLink && mark === 'u')) children = [element(mark, children)];
    }
    // Google Docs wraps all that it copies in a <b> that is not bold.
    if (!KEPT.test(tag) || (tag === 'b' && /font-weight:\s*normal/.test(style))) return children;
    const kept = Object.entries(attributes).filter(([name]) => KEPT_ATTRIBUTES.test(name));
    return [element(tag, children, Object.fromEntries(kept))];
  };
  const cleaned = clean(element('body', parseHtml(html)), false);
  return { html: cleaned.map(writeHtml).join(''), lostPictures };
}

const isListMarker = ({ attributes }: HtmlElement): boolean =>
  /mso-list:\s*ignore/i.test(attributes.style ?? '');

function markerIn(node: HtmlNode): string {
  if (typeof node === 'string') return '';
  return isListMarker(node) ? textOf(node).trim() : node.children.map(markerIn).join('');
}

/** Word copies a list as paragraphs, each with its level in a style and its bullet as text. */
function withWordLists(nodes: readonly HtmlNode[]): HtmlNode[] {
  const result: HtmlNode[] = [];
  let lists: HtmlElement[] = [];
  for (const node of nodes) {
    if (typeof node === 'string' && !node.trim() && lists.length > 0) continue;
    const style = typeof node === 'object' && node.tag === 'p' ? node.attributes.style : '';
    const level = Number(/mso-list:\s*l\d+ level(\d)/.exec(style ?? '')?.[1]);
    if (typeof node === 'string' || !level) {
      lists = [];
      result.push(node);
      continue;
    }
    const tag = /^\(?[\p{L}\d.]+[.)]$/u.test(markerIn(node)) ? 'ol' : 'ul';
    lists = lists.slice(0, level);
    if (lists[level - 1] && lists[level - 1]?.tag !== tag) lists.pop();
    if (lists.length < level) {
      const list = element(tag);
      const parentItem = lists.at(-1)?.children.at(-1) as HtmlElement | undefined;
      (parentItem?.children ?? result).push(list);
      lists.push(list);
    }
    lists.at(-1)?.children.push(element('li', [...node.children]));
  }
  return result;
}
