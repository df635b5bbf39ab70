import {
  STATUS,
  isBelongsTo,
  isRelation,
  isValueField,
} from '../../content-types/content-type.model.js';
import type { ContentType, Field, ValueField } from '../../content-types/content-type.model.js';
import { choices } from '../../entries/input/parameters.js';
import { handlerOf } from '../../fields/handlers.js';
import type { CallerContext } from '../../platform/context/caller-context.js';
import { fold } from '../../platform/fold.js';
import { idHeaderOf, sheetFields } from '../entry-rows.js';
import type { ColumnMap } from './import.dto.js';

/** An export has these, and only the server sets them. */
const READ_ONLY = ['created_at', 'updated_at', 'published_at', 'version'];

/** What a column is read as. `name` is what `columns` and `match` call it. */
export type Target =
  | { kind: 'id' | 'status' | 'ignored'; name: string }
  | { kind: 'value'; name: string; field: ValueField }
  | { kind: 'relation'; name: string; field: Field; to: ContentType; keys: ValueField[] };

const IGNORED: Target = { kind: 'ignored', name: '' };

/** The name in an entry's data. */
export const memberOf = (target: Target): string =>
  'field' in target ? target.field.name : target.name;

/** The fields by which one entry can be found. */
export function keyFieldsOf(context: CallerContext, type: ContentType): ValueField[] {
  return sheetFields(context, type)
    .filter(isValueField)
    .filter((field) => field.unique && handlerOf(field).operators.includes('in'));
}

/** `In stock`, `inStock` and `in_stock` are the same header. */
const loosely = (header: string): string =>
  fold(header.slice(0, 400)).replace(/[^\p{L}\p{N}]/gu, '');

/** The headers that a caller's file may have, and what each one means. */
export class KnownHeaders {
  private readonly exact = new Map<string, Target>();
  /** Undefined for a spelling that fits two. */
  private readonly loose = new Map<string, Target | undefined>();
  private readonly mapped: Map<string, string | null>;

  /** @param related The targets of the type's relations that the caller may read, by name. */
  constructor(
    context: CallerContext,
    private readonly type: ContentType,
    related: Map<string, ContentType>,
    columns: ColumnMap,
  ) {
    this.mapped = new Map(Object.entries(columns).map(([header, name]) => [header.trim(), name]));
    const labels: [string, Target][] = [];
    const others: [string, Target][] = READ_ONLY.map((name) => [name, IGNORED]);
    for (const field of sheetFields(context, type)) {
      const { name, label } = field;
      const to = isRelation(field) ? related.get(field.relation_to) : undefined;
      const keys = to ? keyFieldsOf(context, to) : [];
      const target: Target = isValueField(field)
        ? { kind: 'value', name, field }
        : { kind: 'relation', name, field, to: to ?? type, keys };
      this.exact.set(name, target);
      if (label) labels.push([label, target]);
      if (isBelongsTo(field)) others.push([`${name}_id`, target]);
      for (const key of keys) {
        const path = `${name}.${key.name}`;
        if (to) others.push([path, { kind: 'relation', name: path, field, to, keys: [key] }]);
      }
    }
    const id = idHeaderOf(type);
    others.push([id, { kind: 'id', name: id }]);
    if (type.with_draft_publish) others.push([STATUS, { kind: 'status', name: STATUS }]);

    // A field's name wins over another's label, and both win over the rest.
    for (const names of [[...this.exact], labels, others]) {
      const taken = new Set(this.loose.keys());
      for (const [name, target] of names) {
        if (!this.exact.has(name)) this.exact.set(name, target);
        const spelling = loosely(name);
        if (spelling && !taken.has(spelling))
          this.loose.set(spelling, this.loose.has(spelling) ? undefined : target);
      }
    }
  }

  get mappedHeaders(): string[] {
    return [...this.mapped.keys()];
  }

  /** What a header means, by `columns` or by itself. */
  targetOf(header: string): Target | undefined {
    const name = this.mapped.get(header);
    return name === null ? IGNORED : this.named(name ?? header);
  }

  named(name: string): Target | undefined {
    return this.exact.get(name) ?? this.loose.get(loosely(name));
  }

  whyUnknown(header: string): string {
    const fields = [
      ...new Set(
        [...this.exact.values()].flatMap((each) => ('field' in each ? [each.field.name] : [])),
      ),
    ];
    const example = JSON.stringify({ [header]: null });
    return (
      `the column ${JSON.stringify(header)} names no field of ${this.type.name} that you can use: ` +
      `name it ${choices(fields)}, or leave it out with columns=${example}`
    );
  }
}
