import { ConflictException, Injectable } from '@nestjs/common';
import { sql } from 'kysely';
import type { ContentType, Rename } from '../../content-types/content-type.model.js';
import { translatedLocales } from '../../content-types/locales/locale-settings.js';
import {
  isLocalized,
  localesOf,
  splitName,
  translatedName,
} from '../../content-types/locales/localized-types.js';
import { hasValue } from '../../content-types/values/json.js';
import { Database } from '../../platform/database/database.js';
import { STATES } from '../entry.model.js';
import { onlyMembers, splitMembers } from '../json/members.js';
import { ChangeRefused } from '../type-changes/entry-checker.js';
import { StoredObjects, type ObjectColumn } from '../type-changes/stored-objects.js';
import { encodeTranslations, firstDue, mapTranslations } from './translation.model.js';
import type { Translations } from './translation.model.js';

const ENTRIES_PER_QUERY = 200;

const VALUES: ObjectColumn[] = [
  { table: 'entries', key: ['id'], column: 'data' },
  { table: 'entry_drafts', key: ['entry_id', 'locale'], column: 'data' },
  { table: 'entry_drafts', key: ['entry_id', 'locale'], column: 'links' },
];

/** The 409 for a change that would erase translated text. */
class TranslationsExist extends ConflictException {
  constructor(type: ContentType, what: string, entryId: string) {
    const error = `${type.name} has ${what} (see entry ${entryId}), which this change would erase: to go ahead, add ?discard_translations=true`;
    super({ error, code: 'translations_exist', entry_id: entryId });
  }
}

/** What a change takes from translations. Fields go by their former names. */
interface Loss {
  type: ContentType;
  locales: string[];
  unmarked: string[];
  isConfirmed: boolean;
}

/** Keeps translations in line with a change of their type or of the locales. Revisions keep what it erases. */
@Injectable()
export class TranslationMigrator {
  constructor(
    private readonly database: Database,
    private readonly objects: StoredObjects,
  ) {}

  /** Call it with the type's writers locked out, before renamed fields' values move. */
  async migrate(
    former: ContentType,
    type: ContentType,
    renames: readonly Rename[],
    mayDiscard: boolean,
  ): Promise<void> {
    const newNameOf = (name: string): string | undefined =>
      renames.find(({ from }) => from.name === name)?.to.name ??
      (renames.some(({ to }) => to.name === name) ? undefined : name);
    const successorOf = (name: string): { name: string; localized?: boolean } | undefined =>
      type.fields.find((field) => field.name === newNameOf(name));
    const kept = translatedLocales(localesOf(type));
    const localized = former.fields.filter((field) => field.localized).map(({ name }) => name);
    const loss: Loss = {
      type,
      locales: translatedLocales(localesOf(former)).filter((locale) => !kept.includes(locale)),
      unmarked: localized.filter((name) => successorOf(name) && !successorOf(name)?.localized),
      isConfirmed: mayDiscard,
    };
    const stillMarked = (name: string): string[] => {
      const successor = successorOf(name);
      return successor?.localized ? [successor.name] : [];
    };
    const losesDrafts = former.with_draft_publish && !type.with_draft_publish;
    const keepsNames = localized.every((name) => stillMarked(name)[0] === name);
    if (loss.locales.length === 0 && keepsNames && !losesDrafts) return;

    for await (const slice of this.translated(type)) {
      await this.erase(loss, slice);
      for (const [id, before] of slice) {
        const translations = mapTranslations(before, (translation, locale) => {
          if (loss.locales.includes(locale)) return undefined;
          const { status, pending, outdated, reviewed } = translation;
          if (losesDrafts && (status === 'draft' || pending.hasDraft || pending.schedule)) {
            const reason = `is needed while a translation into ${locale} waits to be published`;
            if (isLocalized(type)) throw new ChangeRefused('with_draft_publish', reason, id);
          }
          return {
            ...translation,
            // With no localized field, no route could cancel a schedule.
            pending: isLocalized(type) ? pending : { hasDraft: pending.hasDraft },
            outdated: outdated.flatMap(stillMarked),
            reviewed: reviewed.flatMap(stillMarked),
          };
        });
        await this.save(id, before, translations);
      }
    }
  }

  private async erase(loss: Loss, slice: Map<string, Translations>): Promise<void> {
    const { type, locales, unmarked, isConfirmed } = loss;
    if (locales.length === 0 && unmarked.length === 0) return;
    for (const [id, translations] of isConfirmed ? [] : slice) {
      const locale = locales.find((one) => translations[one]);
      if (locale) throw new TranslationsExist(type, `translations into ${locale}`, id);
    }
    const assertConfirmed = (stored: string, id: string): void => {
      const what = `translations of ${splitName(stored).name}`;
      if (!isConfirmed) throw new TranslationsExist(type, what, id);
    };
    const isLost = (stored: string): boolean => {
      const { name, locale } = splitName(stored);
      return locales.includes(locale) || (locale !== '' && unmarked.includes(name));
    };

    const ids = [...slice.keys()];
    for (const place of VALUES) {
      await this.objects.rewrite(place, ids, (object, id) => {
        const lost = [...splitMembers(object)].filter(([name]) => isLost(name));
        for (const [name, json] of lost) if (hasValue(json)) assertConfirmed(name, id);
        return lost.length > 0 ? onlyMembers(object, (name) => !isLost(name)) : undefined;
      });
    }
    const { query } = this.database;
    for (const table of ['entry_links', 'entry_suspended_links'] as const) {
      const held = await query
        .selectFrom(table)
        .select(['field', (row) => row.fn.min('entry_id').as('id')])
        .where('entry_id', 'in', ids)
        .where('field', 'like', translatedName('%', '%'))
        .groupBy('field')
        .execute();
      for (const { field, id } of held.filter((row) => isLost(row.field))) {
        assertConfirmed(field, id);
        const links = query.deleteFrom(table).where('entry_id', 'in', ids);
        await links.where('field', '=', field).execute();
      }
    }
    if (locales.length === 0) return;
    const drafts = query.deleteFrom('entry_drafts').where('entry_id', 'in', ids);
    await drafts.where('locale', 'in', locales).execute();
  }

  private async save(id: string, before: Translations, after: Translations): Promise<void> {
    const translations = encodeTranslations(after);
    if (translations === encodeTranslations(before)) return;
    // An entry in the bin has nothing due.
    const due = sql<string | null>`case when state != 'deleted' then ${firstDue(after)} end`;
    await this.database.query
      .updateTable('entries')
      .set({ translations, translation_due_at: due })
      .where('id', '=', id)
      .execute();
  }

  /** The type's entries that have had a translation, those in the bin too. */
  private async *translated(type: ContentType): AsyncGenerator<Map<string, Translations>> {
    for (const state of STATES) {
      const all = this.database.query
        .selectFrom('entries')
        .select(['id', 'translations'])
        .where('type_id', '=', type.id)
        .where('state', '=', state)
        .where('translations', 'is not', null)
        .orderBy('id')
        .limit(ENTRIES_PER_QUERY);
      for (let after: string | undefined = ''; after !== undefined;) {
        const rows: { id: string; translations: string | null }[] = await all
          .where('id', '>', after)
          .execute();
        const parsed = rows.map(
          ({ id, translations }) => [id, JSON.parse(translations ?? '{}') as Translations] as const,
        );
        if (rows.length > 0) yield new Map(parsed);
        after = rows[ENTRIES_PER_QUERY - 1]?.id;
      }
    }
  }
}
