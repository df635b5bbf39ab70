import { getSchema, type JSONContent } from '@tiptap/core';
import { MarkdownManager } from '@tiptap/markdown';
import { DOMParser, DOMSerializer, type Node } from '@tiptap/pm/model';
import { Marked } from 'marked';
import type { TextFormat } from '../../api/types.js';
import {
  element,
  isBlock,
  parseHtml,
  splitHtml,
  writeHtml,
  type HtmlNode,
} from '../../lib/html.js';
import { EXTENSIONS } from './extensions.js';

/** A text that the editor can show whole. */
export interface OpenDocument {
  readonly content: JSONContent;
  /** The text for an edited document. Paragraphs that were not edited keep their spelling. */
  readonly write: (edited: Node) => string;
}

/** How one format is read and written, a top-level block at a time. */
interface Syntax {
  readonly split: (text: string) => string[];
  readonly read: (block: string) => Node;
  readonly write: (node: Node) => string;
  readonly toHtml: (block: string) => string;
  /** Whether the block means the same beside any other. */
  readonly standsAlone: (block: string) => boolean;
  readonly separator: string;
}

/** Gives nothing for a text of which the editor would lose a word, an element or an attribute. */
export function openDocument(format: TextFormat, text: string): OpenDocument | undefined {
  const syntax = SYNTAXES[format];
  const nodes: Node[] = [];
  const spellings = new Map<string, string>();
  try {
    for (const block of syntax.split(text).filter((each) => each.trim())) {
      const document = syntax.read(block);
      document.check();
      const written = document.children.map(syntax.write).join(syntax.separator);
      if (outlineOf(syntax.toHtml(written)) !== outlineOf(syntax.toHtml(block))) return undefined;
      if (syntax.standsAlone(block)) spellings.set(written, block);
      nodes.push(...document.children);
    }
  } catch {
    return undefined;
  }

  const written = new WeakMap<Node, string>();
  const writeNode = (node: Node): string => {
    const block = written.get(node) ?? syntax.write(node);
    written.set(node, block);
    return spellings.get(block) ?? block;
  };
  // The editor keeps an empty paragraph at the end, as a place for the cursor.
  const writeAll = (all: readonly Node[]): string =>
    all
      .slice(0, all.findLastIndex((node) => node.type.name !== 'paragraph' || node.childCount) + 1)
      .map(writeNode)
      .filter(Boolean)
      .join(syntax.separator);
  const untouched = writeAll(nodes);
  const content = nodes.map((node) => node.toJSON() as JSONContent);
  return {
    content: { type: 'doc', content: content.length > 0 ? content : [{ type: 'paragraph' }] },
    write: ({ children }) => {
      const edited = writeAll(children);
      return edited === untouched ? text : edited;
    },
  };
}

const SYNONYMS = new Map(Object.entries({ b: 'strong', i: 'em', strike: 's' }));
/** Elements that the editor adds and removes without changing what a text says. */
const IMPLIED = /^(p|tbody|thead)$/;

/** Each run of text and each empty element, with the elements and attributes around it. */
function outlineOf(html: string): string {
  let [outline, last] = ['', ''];
  const visit = (node: HtmlNode, around: readonly string[]): void => {
    if (typeof node === 'string') {
      const [text, context] = [node.replace(/\s+/g, ''), around.toSorted().join()];
      if (!text) return;
      outline += context === last ? text : `\n${context}\n${text}`;
      last = context;
      return;
    }
    const attributes = Object.entries(node.attributes).map(
      ([name, value = '']) => `${name}=${name === 'style' ? value.replace(/[\s;]/g, '') : value}`,
    );
    const isImplied = IMPLIED.test(node.tag) && attributes.length === 0;
    const own = [SYNONYMS.get(node.tag) ?? node.tag, ...attributes.sort()].join(' ');
    const inside = isImplied ? around : [...around, own];
    const before = outline.length;
    for (const child of node.children) visit(child, inside);
    if (!isImplied && outline.length === before) visit('<>', inside);
  };
  for (const node of parseHtml(html)) visit(node, []);
  return outline;
}

/** It has no window, so nothing in it loads or runs. */
const inert = document.implementation.createHTMLDocument();
const READ_ATTRIBUTES =
  /^(href|target|rel|class|title|alt|width|height|start|type|(col|row)span|colwidth)$/;

function toDom(node: HtmlNode): string | HTMLElement {
  if (typeof node === 'string') return node;
  if (/^(script|style)$/.test(node.tag)) throw new Error('The editor shows no code that runs.');
  const made = inert.createElement(node.tag);
  for (const [name, value = ''] of Object.entries(node.attributes)) {
    const isRead = READ_ATTRIBUTES.test(name) || (name === 'src' && node.tag === 'img');
    if (isRead) made.setAttribute(name, value);
    // The Content-Security-Policy refuses a style as an attribute.
    else if (name === 'style') made.style.cssText = value;
  }
  made.append(...node.children.map(toDom));
  return made;
}

const isTag = (node: HtmlNode | undefined, tag: string): boolean =>
  typeof node === 'object' && node.tag === tag;

/** Writes lists and tables as sites expect them: no lone paragraph in an item, and a `thead`. */
function tidy(node: HtmlNode): HtmlNode[] {
  if (typeof node === 'string') return [node];
  let children = node.children.flatMap(tidy);
  const [first, ...rest] = children;
  if (typeof first === 'object') {
    const isLone = first.tag === 'p' && !rest.some((child) => isTag(child, 'p'));
    if (/^(li|td|th)$/.test(node.tag) && isLone) children = [...first.children, ...rest];
    const isHeading = first.children.every(
      (cell) => typeof cell === 'object' && cell.tag === 'th' && !cell.attributes.rowspan,
    );
    if (node.tag === 'tbody' && isHeading)
      return [element('thead', [first]), element('tbody', rest)];
  }
  const attributes = Object.entries(node.attributes).filter(([name]) => name !== 'loading');
  return [element(node.tag, children, Object.fromEntries(attributes))];
}

const htmlParser = DOMParser.fromSchema(getSchema(EXTENSIONS.html));
const markdownSchema = getSchema(EXTENSIONS.markdown);
const markdown = new MarkdownManager({ extensions: EXTENSIONS.markdown });
/** Reads Markdown as a site would, without the editor's additions. */
const marked = new Marked();

function splitMarkdown(text: string): string[] {
  const tokens = marked.lexer(text);
  let hasHtml = false as boolean;
  void marked.walkTokens(tokens, ({ type }) => void (hasHtml ||= type === 'html'));
  if (hasHtml || Object.keys(tokens.links).length > 0 || /^---\r?\n\S/.test(text)) {
    throw new Error('The editor keeps no HTML, link definition, footnote or front matter.');
  }
  return tokens.map(({ raw }) => raw.trimEnd());
}

const SYNTAXES: Record<TextFormat, Syntax> = {
  html: {
    split: splitHtml,
    read: (block) => htmlParser.parse(toDom(element('div', parseHtml(block))) as HTMLElement),
    write: (node) => {
      const serializer = DOMSerializer.fromSchema(node.type.schema);
      const { outerHTML } = serializer.serializeNode(node, { document: inert }) as HTMLElement;
      return parseHtml(outerHTML).flatMap(tidy).map(writeHtml).join('');
    },
    toHtml: (block) => block,
    standsAlone: (block) => isBlock(parseHtml(block)[0]),
    separator: '',
  },
  markdown: {
    split: splitMarkdown,
    read: (block) => markdownSchema.nodeFromJSON(inParagraphs(markdown.parse(block))),
    write: (node) =>
      markdown.serialize({ type: 'doc', content: [node.toJSON() as JSONContent] }).trim(),
    toHtml: (block) => marked.parse(block, { async: false }),
    // An indented block would join a list that is put before it.
    standsAlone: (block) => !/^\s/.test(block),
    separator: '\n\n',
  },
};

/** Tiptap reads a picture on a line of its own as a block, and here a picture is part of a paragraph. */
function inParagraphs(node: JSONContent): JSONContent {
  if (node.type === 'image') return { type: 'paragraph', content: [node] };
  if (!node.content || /^(paragraph|heading)$/.test(node.type ?? '')) return node;
  return { ...node, content: node.content.map(inParagraphs) };
}
