import type { Extensions } from '@tiptap/core';
import { Image } from '@tiptap/extension-image';
import { Paragraph } from '@tiptap/extension-paragraph';
import { Table, TableKit } from '@tiptap/extension-table';
import { ReactNodeViewRenderer } from '@tiptap/react';
import { StarterKit } from '@tiptap/starter-kit';
import type { TextFormat } from '../../api/types.js';
import { Picture } from './picture.js';

/** Spaces and brackets would end an address in Markdown. */
export const escapeAddress = (address: string): string =>
  address.replace(/[ ()]/g, (character) => `%${character.charCodeAt(0).toString(16)}`);

const LibraryImage = Image.extend({
  addNodeView: () => ReactNodeViewRenderer(Picture),
  renderMarkdown: ({ attrs }) => {
    const { src, alt, title } = attrs as Record<string, string | null>;
    const caption = title ? ` ${JSON.stringify(title)}` : '';
    return `![${(alt ?? '').replace(/[[\]\\]/g, '\\$&')}](${escapeAddress(src ?? '')}${caption})`;
  },
}).configure({
  inline: true,
  // Tiptap draws plain <img> elements as it unmounts, which the browser would otherwise fetch.
  HTMLAttributes: { loading: 'lazy' },
});

/** Tiptap escapes no start of a line, so in Markdown "1984. A year" would become a list. */
const LiteralParagraph = Paragraph.extend({
  renderMarkdown(...given) {
    return (this.parent?.(...given) ?? '')
      .replace(/^[ \t]+/gm, '')
      .replace(/^(?=(#{1,6}|[-+])(\s|$)|[-=]+\s*$)/gm, '\\')
      .replace(/^(\d+)(?=[.)](\s|$))/gm, '$1\\');
  },
});

/** Tiptap's own table writes its column widths into the HTML, and those are the site's to choose. */
const PlainTable = Table.extend({
  renderHTML: () => ['table', ['tbody', 0]],
}).configure({ View: null });

const extensionsFor = (format: TextFormat): Extensions => [
  StarterKit.configure({
    paragraph: false,
    underline: format === 'html' ? {} : false,
    link: {
      openOnClick: false,
      defaultProtocol: 'https',
      HTMLAttributes: { target: null, rel: null },
    },
  }),
  LiteralParagraph,
  LibraryImage,
  PlainTable,
  TableKit.configure({ table: false }),
];

export const EXTENSIONS = { html: extensionsFor('html'), markdown: extensionsFor('markdown') };
