import { Injectable } from '@nestjs/common';
import { findField, isValueField } from '../../content-types/content-type.model.js';
import type { ContentType, ValueField } from '../../content-types/content-type.model.js';
import { splitName, storedType } from '../../content-types/locales/localized-types.js';
import { hasValue } from '../../content-types/values/json.js';
import { searchTextOf } from '../../content-types/values/nested.js';
import { Problems } from '../../content-types/values/problems.js';
import { ValueChecker } from '../../content-types/values/value-checker.js';
import type { Json } from '../../fields/field-handler.js';
import { firstCharacters } from '../../fields/words.js';
import { Database } from '../../platform/database/database.js';
import type { EntryInput, HeldEntry } from '../entry.model.js';
import { storedNameOf } from '../locales/fallback.js';
import { BATCH_ITEMS } from '../storage/batches.js';
import { ValueIndex } from '../storage/value-index.js';

const MAX_LENGTH = 100;

type Write = Pick<EntryInput, 'values' | 'status'> & { problems: Problems };

export const slugFieldsOf = ({ fields }: ContentType): ValueField[] =>
  fields.filter(isValueField).filter((field) => field.from);

/** Gives each `uid` with `from` a value, where a new entry has none. */
@Injectable()
export class Slugs {
  constructor(
    private readonly database: Database,
    private readonly index: ValueIndex,
  ) {}

  /** For a transaction that holds the type. It notes a problem where a slug breaks its field's rules. */
  async fill(
    type: ContentType,
    writes: readonly Write[],
    fields = slugFieldsOf(type),
    entryId?: string,
  ): Promise<void> {
    for (const defined of fields) {
      const field = { ...defined, name: storedNameOf(defined) };
      const open = writes.filter(({ values }) => !hasValue(values.get(field.name)));
      if (open.length === 0) continue;
      // Otherwise two writers would both find one slug free.
      await this.database.lock(`slugs/${type.id}`);
      const taken = new Set(writes.map(({ values }) => values.get(field.name)));
      const searches = new Map<string, AsyncGenerator<string, never>>();
      for (const { values, status, problems } of open) {
        const text = sourceText(type, field, values);
        let slug: string | null = null;
        if (text.trim()) {
          const base = (await slugify(text)) || (await slugify(type.name)) || 'entry';
          const search = searches.get(base) ?? this.freeSlugs(type, defined, base, entryId);
          searches.set(base, search);
          do slug = (await search.next()).value;
          while (taken.has(`"${slug}"`));
          taken.add(`"${slug}"`);
        }
        const checked = await new ValueChecker(status === 'draft').check(field, slug);
        values.set(field.name, problems.take(defined.name, checked));
      }
    }
  }

  /** Gives a new translation the localized slugs of its own text, or throws the 422. */
  async fillTranslation({ type, entry }: HeldEntry, { values }: EntryInput): Promise<void> {
    const problems = new Problems();
    const hasText = ({ from = '' }: ValueField): boolean =>
      hasValue(values.get(storedNameOf(findField(type, from) as ValueField)));
    const fields = slugFieldsOf(type).filter((field) => field.view && hasText(field));
    await this.fill(type, [{ values, problems }], fields, entry.id);
    problems.throwIfAny();
  }

  /**
   * `base`, `base-2`, `base-3` and so on, without those that other entries have. That is in any
   * locale, since an entry with no translation shows the slug that it falls back on.
   */
  private async *freeSlugs(
    type: ContentType,
    field: ValueField,
    base: string,
    entryId?: string,
  ): AsyncGenerator<string, never> {
    const stored = storedType(type).fields.filter(
      ({ name }) => splitName(name).name === field.name,
    );
    const limits = field.validation.map(({ params }) => ('max' in params ? params.max : Infinity));
    const room = Math.min(MAX_LENGTH, ...limits);
    const numbered = (n: number): string => {
      const suffix = n === 1 ? '' : `-${n}`;
      return base.slice(0, Math.max(1, room - suffix.length)).replace(/-$/, '') + suffix;
    };
    for (let first = 1, count = 8; ; first += count, count = Math.min(8 * count, BATCH_ITEMS)) {
      const slugs = Array.from({ length: count }, (_, at) => numbered(first + at));
      yield* await this.index.unused(type, stored, slugs, entryId);
    }
  }
}

function sourceText(type: ContentType, { from = '' }: ValueField, values: Write['values']): string {
  const source = findField(type, from) as ValueField;
  const json = values.get(storedNameOf(source));
  const value = json === undefined ? source.default : (JSON.parse(json) as Json);
  return firstCharacters(searchTextOf(source, value ?? null).trim(), 4 * MAX_LENGTH);
}

/** Spells text of any script in the letters that a `uid` may have. */
async function slugify(text: string): Promise<string> {
  const { default: anyAscii } = await import('any-ascii');
  // Each Han character is a syllable, and symbols such as emoji would be spelled out by name.
  const spaced = text
    .normalize('NFC')
    .replace(/\p{sc=Han}/gu, ' $& ')
    .replace(/\p{So}/gu, ' ');
  const words = anyAscii(spaced)
    .toLowerCase()
    .replace(/['`]/g, '')
    .match(/[a-z0-9]+/g);
  return words?.join('-') ?? '';
}
