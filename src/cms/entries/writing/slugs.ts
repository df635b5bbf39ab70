import { Injectable } from '@nestjs/common';
import { findField, isValueField } from '../../content-types/content-type.model.js';
import type { ContentType, Field, ValueField } from '../../content-types/content-type.model.js';
import { splitName, storedType } from '../../content-types/locales/localized-types.js';
import { hasValue } from '../../content-types/values/json.js';
import { searchTextOf } from '../../content-types/values/nested.js';
import { Problems } from '../../content-types/values/problems.js';
import { ValueChecker } from '../../content-types/values/value-checker.js';
import type { Json } from '../../fields/field-handler.js';
import { firstCharacters } from '../../fields/words.js';
import { Database } from '../../platform/database/database.js';
import { forEachYielding } from '../../platform/yielder.js';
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
      const unused = (slugs: string[]): Promise<string[]> =>
        this.index.unused(type, inEveryLocale(type, defined), slugs, entryId);
      const bases = await basesOf(type, field, open);
      // Most texts are new, so one query settles most of a bulk.
      const free = new Set(await unused([...new Set(bases)].filter((base) => base !== '')));
      const searches = new Map<string, AsyncGenerator<string, never>>();
      for (const [at, { values, status, problems }] of open.entries()) {
        const base = bases[at];
        let slug: string | null = null;
        if (base) {
          const search = searches.get(base) ?? freeSlugs(defined, base, free.has(base), unused);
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
}

/** A slug must be free in all, since an entry with no translation shows the one that it falls back on. */
const inEveryLocale = (type: ContentType, field: ValueField): Field[] =>
  storedType(type).fields.filter(({ name }) => splitName(name).name === field.name);

/** The slug that each write would best have. It is empty for one with no text. */
async function basesOf(type: ContentType, field: ValueField, writes: Write[]): Promise<string[]> {
  const { default: anyAscii } = await import('any-ascii');
  const fallback = slugify(type.name, anyAscii) || 'entry';
  const bases: string[] = [];
  await forEachYielding(writes, ({ values }) => {
    const text = sourceText(type, field, values);
    bases.push(text.trim() && fitted(field, slugify(text, anyAscii) || fallback));
  });
  return bases;
}

/** `base`, `base-2`, `base-3` and so on, without those that other entries have. */
async function* freeSlugs(
  field: ValueField,
  base: string,
  isBaseFree: boolean,
  unused: (slugs: string[]) => Promise<string[]>,
): AsyncGenerator<string, never> {
  if (isBaseFree) yield base;
  for (let first = 2, count = 8; ; first += count, count = Math.min(8 * count, BATCH_ITEMS)) {
    const slugs = Array.from({ length: count }, (_, at) => fitted(field, base, `-${first + at}`));
    yield* await unused(slugs);
  }
}

/** Cuts the base so that it fits the field with its suffix. */
function fitted({ validation }: ValueField, base: string, suffix = ''): string {
  const limits = validation.map(({ params }) => ('max' in params ? params.max : Infinity));
  const room = Math.min(MAX_LENGTH, ...limits);
  return base.slice(0, Math.max(1, room - suffix.length)).replace(/-$/, '') + suffix;
}

function sourceText(type: ContentType, { from = '' }: ValueField, values: Write['values']): string {
  const source = findField(type, from) as ValueField;
  const json = values.get(storedNameOf(source));
  const value = json === undefined ? source.default : (JSON.parse(json) as Json);
  return firstCharacters(searchTextOf(source, value ?? null).trim(), 4 * MAX_LENGTH);
}

/** Spells text of any script in the letters that a `uid` may have. */
function slugify(text: string, anyAscii: (text: string) => string): string {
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
