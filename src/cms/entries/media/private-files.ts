import { Injectable } from '@nestjs/common';
import { Catalog } from '../../content-types/catalog/catalog.js';
import { isMedia, isNested } from '../../content-types/content-type.model.js';
import type { Field } from '../../content-types/content-type.model.js';
import { translationOf } from '../../content-types/locales/localized-types.js';
import { leavesOf, withoutPrivate, type Leaf } from '../../content-types/values/nested.js';
import type { Json } from '../../fields/field-handler.js';
import type { CallerContext } from '../../platform/context/caller-context.js';
import { DraftRepository } from '../drafts/draft.repository.js';
import type { PrivateFileDto } from '../entries.dto.js';
import { editedEntries } from '../entry-access.js';
import { splitMembers } from '../json/members.js';
import { resolveMembers, shownLocales } from '../locales/fallback.js';
import { typeToWrite } from '../locales/translating.js';
import { visibleMembers } from '../reading/entry-view.js';
import { EntryRepository } from '../storage/entry.repository.js';
import { MediaLibrary } from './media-library.js';

/** A file's URL, in HTML or in Markdown. */
const FILE_URL = /\/api\/(?:v1|admin)\/media\/([\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12})/gi;

const mayShowFiles = (field: Field): boolean =>
  !field.private && (isMedia(field) || isNested(field) || field.field_type === 'rich_text');

/** Finds the files that an entry shows, but that a reader with no sign-in can't load. */
@Injectable()
export class PrivateFiles {
  constructor(
    private readonly catalog: Catalog,
    private readonly entries: EntryRepository,
    private readonly drafts: DraftRepository,
    private readonly library: MediaLibrary,
  ) {}

  /** As the entry will be once its draft is published. Undefined if the caller edits no such entry. */
  async of(
    context: CallerContext,
    typeName: string,
    entryId: string,
    asked?: unknown,
  ): Promise<PrivateFileDto[] | undefined> {
    const type = typeToWrite(await this.catalog.get(context, typeName), asked);
    const locale = translationOf(type);
    const entry = await this.entries.find(type, entryId, editedEntries(context, type));
    if (!entry) return undefined;
    const draft =
      (locale ?? entry.pending.hasDraft) ? await this.drafts.find(entryId, locale) : undefined;
    const stored = new Map([...splitMembers(entry.data), ...(draft?.values ?? [])]);
    const values = resolveMembers(type, stored, shownLocales(type.view, entry.translations));

    const places = new Map<string, string>();
    const isShown = visibleMembers(context, type, entry) ?? Boolean;
    for (const field of type.fields.filter((each) => mayShowFiles(each) && isShown(each.name))) {
      const value = withoutPrivate(field, JSON.parse(values.get(field.name) ?? 'null') as Json);
      for (const leaf of leavesOf(field, value)) {
        for (const id of filesIn(leaf)) if (!places.has(id)) places.set(id, leaf.path);
      }
    }
    const records = await this.library.describe(context, [...places.keys()]);
    return [...places].flatMap(([id, field]) => {
      const file = JSON.parse(records.get(id) ?? '{}') as { public?: boolean; filename: string };
      return file.public === false ? [{ id, filename: file.filename, field }] : [];
    });
  }
}

function filesIn({ field, value }: Leaf): string[] {
  if (typeof value !== 'string') return [];
  if (isMedia(field)) return [value];
  return Array.from(value.matchAll(FILE_URL), ([, id = '']) => id.toLowerCase());
}
