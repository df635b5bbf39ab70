import type { IOptions } from 'sanitize-html';
import { accept, refuse, type Checked } from '../checked.js';
import type { FieldHandler } from '../field-handler.js';
import { richText } from './rich-text.js';
import { asText } from './text.js';

/** The parser takes time in the square of the number of open tags. */
const MAX_DEPTH = 100;
const TOO_DEEP = new Error('HTML nests too deep');

const WIDTH = [/^\d+(\.\d+)?(px|%)$/];
const CELL = ['colspan', 'rowspan', 'colwidth', 'scope'];

/** What the console's editor makes, and other markup that can neither run script nor cover a page. */
const ALLOWED: IOptions = {
  allowedTags: [
    'p div br hr h1 h2 h3 h4 h5 h6 blockquote pre ul ol li dl dt dd figure figcaption img',
    'table caption colgroup col thead tbody tfoot tr th td',
    'a span strong em b i u s del ins mark sub sup small code kbd abbr cite q ruby rt rp',
  ].flatMap((tags) => tags.split(' ')),
  allowedAttributes: {
    '*': ['lang', 'dir', 'title', 'style'],
    a: ['href', 'target', 'rel'],
    img: ['src', 'srcset', 'sizes', 'alt', 'width', 'height', 'loading'],
    ol: ['start', 'type', 'reversed'],
    col: ['span'],
    th: CELL,
    td: CELL,
  },
  allowedClasses: { code: ['language-*'] },
  allowedStyles: {
    '*': { 'text-align': [/^(left|right|center|justify)$/], width: WIDTH, 'min-width': WIDTH },
  },
  allowedSchemes: ['http', 'https', 'mailto', 'tel'],
  // Nothing that an `img` loads can run script, not even an SVG.
  allowedSchemesByTag: { img: ['http', 'https', 'data'] },
  selfClosing: ['br', 'hr', 'img', 'col'],
  nonTextTags: ['script', 'style', 'textarea', 'option', 'xmp', 'title', 'template'],
};

async function sanitize(html: string): Promise<Checked<string>> {
  const { default: sanitizeHtml } = await import('sanitize-html');
  let depth = 0;
  const onOpenTag = (): void => {
    if (++depth > MAX_DEPTH) throw TOO_DEEP;
  };
  const onCloseTag = (): void => {
    depth--;
  };
  try {
    return accept(sanitizeHtml(html, { ...ALLOWED, onOpenTag, onCloseTag }));
  } catch (error) {
    if (error !== TOO_DEEP) throw error;
    return refuse('too_deep', `must not nest HTML tags more than ${MAX_DEPTH} deep`);
  }
}

/** Rich text with `format: 'html'`. */
export const html: FieldHandler = { ...richText, sanitize: (value) => sanitize(asText(value)) };
