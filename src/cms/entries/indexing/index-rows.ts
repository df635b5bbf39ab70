import { isList, isNested, isValueField } from '../../content-types/content-type.model.js';
import type { ContentType, ValueField } from '../../content-types/content-type.model.js';
import { viewsOf, type LocaleView } from '../../content-types/locales/localized-types.js';
import { hasValue, isComposite } from '../../content-types/values/json.js';
import { searchTextOf } from '../../content-types/values/nested.js';
import type { Json } from '../../fields/field-handler.js';
import { handlerOf } from '../../fields/handlers.js';
import { SEGMENTER_VERSION, indexedWordsOf, needsSegmenter } from '../../fields/words.js';
import type { Yielder } from '../../platform/yielder.js';
import { splitMembers, type Members } from '../json/members.js';
import { resolveMembers, shownLocales } from '../locales/fallback.js';
import type { Translations } from '../locales/translation.model.js';
import {
  MARKS,
  SCOPE_LENGTH,
  fieldKeyOf,
  isSearched,
  orderedFieldsOf,
  scopeOf,
  searchTitleOf,
  placeOf,
  tagOf,
  taggedName,
} from './layout.js';
import type { IndexRow, Mark, OrderRow } from './layout.js';

/** A `tsvector` holds 1 MiB. SQLite gets the same terms, so that it finds the same entries. */
export const MAX_TERM_BYTES = 1_000_000;
const TIMES_TO_BE_REPEATED = 3;
/** Long text is read in pieces of about this length, so that other requests run in between. */
const PIECE_LENGTH = 8192;
const REST_OF_WORD = /^[^\s,.;:，。]{0,2000}/u;

export interface StoredEntry {
  id: string;
  data: string;
  translations?: Translations;
}

/** Sort keys by the name of their field. */
type Keys = Map<string, string>;

/** Turns entries of one type into the rows that index them. */
export class IndexRows {
  private readonly scope: string;
  private readonly title: ValueField | undefined;
  /** The title first and private ones last, which is the order in which they use up the limit. */
  private readonly fields: ValueField[];
  private readonly views: ContentType[];
  /** For the type and for each of its views: the fields that have places of their own. */
  private readonly ordered: Map<ContentType, [name: string, fieldKey: string][]>;

  /** With `placedBy`, it makes `order` rows only for the fields of these names. */
  constructor(
    private readonly type: ContentType,
    private readonly yielder: Yielder,
    placedBy?: string[],
  ) {
    this.scope = scopeOf(type);
    this.title = searchTitleOf(type);
    const priorityOf = (field: ValueField): number =>
      field === this.title ? 0 : field.private ? 2 : 1;
    this.fields = type.fields.filter(isValueField).sort((a, b) => priorityOf(a) - priorityOf(b));
    this.views = viewsOf(type);
    this.ordered = new Map(
      [type, ...this.views].map((view) => [
        view,
        orderedFieldsOf(view)
          .filter(({ name }) => placedBy?.includes(name) ?? true)
          .map((field) => [field.name, fieldKeyOf(type, field)]),
      ]),
    );
  }

  async of(entry: StoredEntry): Promise<{ index: IndexRow; order: OrderRow[] }> {
    const { id, translations } = entry;
    const members = splitMembers(entry.data);
    const terms = new Terms();
    const own = await this.read(members, terms);
    const allKeys = new Map(own);
    const order = this.places(id, this.type, own);

    let previous = { locales: '', keys: own };
    for (const type of this.views) {
      const view = type.view as LocaleView;
      const locales = shownLocales(view, translations);
      // A locale's view with its unpublished translation comes right after the one without.
      if (!view.withUnpublished) previous = { locales: '', keys: own };
      if (locales.join() !== previous.locales) {
        const tag = tagOf(view);
        terms.startView(tag);
        const keys = await this.read(resolveMembers(type, members, locales), terms);
        allKeys.set(taggedName('', tag), '');
        for (const [name, key] of keys) {
          if (key !== previous.keys.get(name)) allKeys.set(taggedName(name, tag), key);
        }
        previous = { locales: locales.join(), keys };
      }
      order.push(...this.places(id, type, previous.keys));
    }
    await this.yielder.yieldIfDue();
    const sort_keys = JSON.stringify(Object.fromEntries(allKeys));
    const segmenter = needsSegmenter(terms.text) ? SEGMENTER_VERSION : 0;
    return {
      index: { entry_id: id, scope: this.scope, sort_keys, terms: terms.text, segmenter },
      order,
    };
  }

  /** Adds the values' words to `terms`, and gives their sort keys. */
  private async read(members: Members, terms: Terms): Promise<Keys> {
    const keys: Keys = new Map();
    for (const field of this.fields) {
      const json = members.get(field.name);
      if (!hasValue(json) || (json === '[]' && isList(field))) continue;
      const { isOpaque, sortKey } = handlerOf(field);
      const isMisfit = isComposite(json) && !isList(field) && !isNested(field);
      const value = isOpaque || isMisfit ? {} : (JSON.parse(json) as Json);
      // Every value gets a key, since the `null` filter asks whether there is one.
      keys.set(field.name, sortKey?.(value) ?? '');
      if (isSearched(field)) await this.addWords(terms, field, searchTextOf(field, value));
    }
    return keys;
  }

  private places(entryId: string, view: ContentType, keys: Keys): OrderRow[] {
    return (this.ordered.get(view) ?? []).map(([name, field_key]) => ({
      entry_id: entryId,
      field_key,
      ascending: placeOf(keys.get(name) ?? null, false),
      descending: placeOf(keys.get(name) ?? null, true),
    }));
  }

  private async addWords(terms: Terms, field: ValueField, text: string): Promise<void> {
    const place = field.private ? 'private' : field === this.title ? 'title' : 'body';
    for (const piece of piecesOf(text)) {
      if (terms.isFull) return;
      terms.add(indexedWordsOf(piece), place);
      await this.yielder.yieldIfDue();
    }
  }
}

/** One entry's terms, each once. */
class Terms {
  text = '';
  isFull = false;
  private bytes = 0;
  private tag = '';
  private readonly counts = new Map<string, number>();

  /** The words that follow are those of the entry in another locale. */
  startView(tag: string): void {
    this.tag = tag;
    this.counts.clear();
  }

  /** Adds all of the words or, past the limit, none. The title's come first, and private ones last. */
  add(words: string[], place: 'title' | 'body' | 'private'): void {
    let added = '';
    let addedCount = 0;
    const write = (mark: Mark, word: string): void => {
      added += ` ${this.tag}${mark}${word}`;
      addedCount++;
    };
    for (const word of words) {
      const count = (this.counts.get(word) ?? 0) + 1;
      if (count > TIMES_TO_BE_REPEATED) continue;
      this.counts.set(word, count);
      if (count === 1) write(place === 'private' ? MARKS.private : MARKS.anywhere, word);
      if (count === 1 && place === 'title') write(MARKS.title, word);
      if (count === TIMES_TO_BE_REPEATED && place !== 'private') write(MARKS.repeated, word);
    }
    // In the full-text index, the scope takes the place of each term's space.
    this.bytes += Buffer.byteLength(added) + addedCount * (SCOPE_LENGTH - 1);
    this.isFull = this.bytes > MAX_TERM_BYTES;
    if (!this.isFull) this.text += added;
  }
}

/** Cuts where a word ends, unless the text goes on for long without a space or a stop. */
function* piecesOf(text: string): Generator<string> {
  for (let start = 0; start < text.length;) {
    let end = start + PIECE_LENGTH;
    if (end < text.length) end += REST_OF_WORD.exec(text.slice(end))?.[0].length ?? 0;
    yield text.slice(start, end);
    start = end;
  }
}
