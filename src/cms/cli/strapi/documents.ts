import { hash } from 'node:crypto';
import { v7 } from 'uuid';
import type { Model, Row, StrapiExport } from './archive.js';

export const FILES = 'plugin::upload.file';

/** A document in one locale. */
export interface Version {
  /** Its published row or, if it has none, its draft. */
  row: Row;
  isPublished: boolean;
  /** The draft of a published row. It often says the same. */
  draft?: Row;
}

/** What Strapi has under one `documentId`, which becomes one entry. */
export interface Document {
  id: string;
  documentId: string;
  /** What the entry says in the default locale. */
  source: Version;
  /** It has no row in the default locale, so `source` is one of its translations. */
  lacksDefault: boolean;
  /** By Strapi's code for the locale. */
  translations: Map<string, Version>;
  createdAt: string;
  updatedAt: string;
  publishedAt: string | null;
}

/** The types of Strapi's plugins and of its admin are not content. */
export const isContent = ({ uid }: Model): boolean => uid.startsWith('api::');

export const hasLocales = (model: Model): boolean => model.pluginOptions?.i18n?.localized === true;

/** An export's rows as documents, with the links that it keeps apart from them. */
export class Documents {
  readonly defaultLocale: string;
  readonly locales: string[];
  private readonly byModel = new Map<string, Document[]>();
  private readonly entryIds = new Map<string, string>();
  private readonly targets = new Map<string, { type: string; ref: number; pos: number }[]>();

  constructor(
    readonly exported: StrapiExport,
    private readonly tenantId: string,
  ) {
    const listed = (exported.rows.get('plugin::i18n.locale') ?? []).map(({ code }) => String(code));
    this.defaultLocale = exported.defaultLocale ?? listed[0] ?? 'en';
    for (const model of [...exported.models.values()].filter(isContent)) this.group(model);
    const used = [...this.byModel.values()].flat().flatMap((each) => [...each.translations.keys()]);
    this.locales = [...new Set([this.defaultLocale, ...listed, ...used])];

    for (const { left, right } of exported.links) {
      // A file's link is stored from the file's side, with its place among the owner's files.
      const [owner, target] = left.type === FILES ? [right, left] : [left, right];
      if (typeof target.ref !== 'number') continue;
      const key = `${owner.type} ${owner.ref} ${owner.field}`;
      const link = { type: target.type, ref: target.ref, pos: owner.pos ?? 0 };
      if (!this.targets.get(key)?.push(link)) this.targets.set(key, [link]);
    }
    for (const links of this.targets.values()) links.sort((a, b) => a.pos - b.pos);
  }

  of(model: Model): Document[] {
    return this.byModel.get(model.uid) ?? [];
  }

  /** Strapi's ids of the files in one attribute of a row, in order. */
  filesOf(model: Model, row: Row, attribute: string): number[] {
    return (this.targets.get(`${model.uid} ${row.id} ${attribute}`) ?? []).map(({ ref }) => ref);
  }

  /** The ids of the entries that one attribute of a row points to, in order. */
  entriesOf(model: Model, row: Row, attribute: string): string[] {
    const links = this.targets.get(`${model.uid} ${row.id} ${attribute}`) ?? [];
    // A row with no drafts of its own links to both the draft and the published row of its target.
    return [
      ...new Set(links.flatMap(({ type, ref }) => this.entryIds.get(`${type} ${ref}`) ?? [])),
    ];
  }

  private group(model: Model): void {
    const groups = new Map<string, Row[]>();
    for (const row of this.exported.rows.get(model.uid) ?? []) {
      const key = String(row.documentId);
      if (!groups.get(key)?.push(row)) groups.set(key, [row]);
    }
    const documents = [...groups].map(([documentId, rows]) => {
      const document = this.toDocument(model, documentId, rows);
      for (const { id } of rows) this.entryIds.set(`${model.uid} ${id}`, document.id);
      return document;
    });
    this.byModel.set(model.uid, documents);
  }

  private toDocument(model: Model, documentId: string, rows: Row[]): Document {
    const localeOf = ({ locale }: Row): string =>
      hasLocales(model) && typeof locale === 'string' ? locale : this.defaultLocale;
    const translations = new Map<string, Version>();
    for (const locale of new Set(rows.map(localeOf))) {
      translations.set(
        locale,
        toVersion(
          model,
          rows.filter((row) => localeOf(row) === locale),
        ),
      );
    }
    const all = [...translations.values()];
    const own = translations.get(this.defaultLocale);
    const source = (own ?? all.find(({ isPublished }) => isPublished) ?? all[0]) as Version;
    translations.delete(this.defaultLocale);

    const createdAt = timesOf(rows, 'createdAt')[0] ?? new Date(0).toISOString();
    // The same document gets the same id in every run, and ids sort by age as all others do.
    const random = hash('sha256', `${this.tenantId} ${model.uid} ${documentId}`, 'buffer');
    return {
      id: v7({ msecs: Math.max(Date.parse(createdAt), 0), random }),
      documentId,
      source,
      lacksDefault: !own,
      translations,
      createdAt,
      updatedAt: timesOf([source.row], 'updatedAt')[0] ?? createdAt,
      publishedAt: source.isPublished
        ? (timesOf([source.row], 'publishedAt')[0] ?? createdAt)
        : null,
    };
  }
}

function toVersion(model: Model, rows: Row[]): Version {
  const published = rows.find(({ publishedAt }) => publishedAt);
  const draft = rows.find(({ publishedAt }) => !publishedAt);
  const row = (published ?? draft) as Row;
  if (!model.options?.draftAndPublish) return { row, isPublished: true };
  return { row, isPublished: published !== undefined, draft: published && draft };
}

/** In UTC, from the earliest. */
export function timesOf(rows: Row[], member: string): string[] {
  const times = rows.map((row) => Date.parse(String(row[member])));
  return times
    .filter(Number.isFinite)
    .sort((a, b) => a - b)
    .map((time) => new Date(time).toISOString());
}
