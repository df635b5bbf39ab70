import type { FieldDto } from '../../content-types/content-types.dto.js';
import type { Attribute, Row } from './archive.js';
import type { Plan, Shape } from './plan.js';

/** Where Strapi's files are now. */
export interface ImportedFiles {
  /** By Strapi's id. */
  ids: Map<number, string>;
  /** By the stored name of a file or of one of its sizes. */
  urls: Map<string, string>;
}

/** A URL or a path, and its last segment. It starts a word, so that a search takes linear time. */
const LINK = /(?<![^\s"'(<=,])(?:https?:\/)?\/[^\s"'()<>\\]*/g;

/** Turns Strapi's rows into the `data` of entries. */
export class Values {
  constructor(
    private readonly plan: Plan,
    private readonly files: ImportedFiles,
  ) {}

  /** With `localizedOnly`, for a translation. */
  dataOf(shape: Shape, row: Row, localizedOnly = false): Record<string, unknown> {
    const stored = [...shape.fields].filter(
      ([, { via, localized }]) => !via && (localized ?? !localizedOnly),
    );
    return Object.fromEntries(
      stored.map(([key, field]) => [field.name, this.valueOf(shape, row, key, field)]),
    );
  }

  valueOf({ model }: Shape, row: Row, key: string, field: FieldDto): unknown {
    const { documents, shapes } = this.plan;
    const { type, component = '' } = model.attributes[key] as Attribute;
    const value = row[key] ?? null;
    const fitting = <T>(items: T[]): T[] | T | null =>
      field.multiple || field.relation_type === 'many_to_many' ? items : (items[0] ?? null);
    switch (type) {
      case 'relation':
        return fitting(documents.entriesOf(model, row, key));
      case 'media':
        return fitting(
          documents.filesOf(model, row, key).flatMap((id) => this.files.ids.get(id) ?? []),
        );
      case 'component':
        return fitting(
          objectsIn(value).map((item) => this.dataOf(shapes.get(component) as Shape, item)),
        );
      case 'dynamiczone':
        return objectsIn(value).flatMap((item) => {
          const shape = shapes.get(String(item.__component));
          return shape ? { _type: shape.name, ...this.dataOf(shape, item) } : [];
        });
      case 'richtext':
      case 'text':
        return typeof value === 'string' ? this.withNewUrls(value) : value;
      case 'blocks':
        return JSON.parse(this.withNewUrls(JSON.stringify(value)));
      default:
        return field.field_type === 'text' && typeof value === 'number' ? String(value) : value;
    }
  }

  private withNewUrls(text: string): string {
    return text.replace(LINK, (url) => {
      const name = url.slice(url.lastIndexOf('/') + 1).replace(/[?#].*/, '');
      return this.files.urls.get(name) ?? url;
    });
  }
}

export const objectsIn = (value: unknown): Row[] => (value ? [value].flat() : []) as Row[];
