import { sql } from 'kysely';
import type { ContentType, Field } from '../../content-types/content-type.model.js';
import { fieldKeyOf, hasOrderIndex, scopeOf, tagsOf } from '../indexing/layout.js';
import { storedNamesOf } from '../locales/fallback.js';
import { digestOf, isInValueIndex } from '../storage/value-index.js';
import { allOf, isOneOf, type Dialect, type Sql } from './dialect.js';
import { placeBounds } from './ordering.js';
import type { Bound, Condition, Criteria, LinkField } from './query.model.js';
import { choicesOf, linkColumnsOf, type SqlPredicates } from './sql-predicates.js';

/** How many entries a look-up is likely to give, from the fewest. */
const BREADTH = { few: 0, search: 1, equal: 2, related: 3, range: 4 } as const;

/** A way to the entries that meet a condition, through an index. */
export interface Lookup {
  /** Selects each once, as `id`. It may give entries of any state or type besides. */
  ids: Sql;
  breadth: number;
  /** The index has them in the order of their ids. */
  isById?: boolean;
}

export const isSelective = ({ breadth }: Lookup): boolean => breadth === BREADTH.few;

/** Finds the index that answers a condition. */
export class Lookups {
  constructor(
    private readonly dialect: Dialect,
    private readonly predicates: SqlPredicates,
  ) {}

  /** The narrowest look-up among the conditions, and those that are left to test. */
  best(criteria: Criteria): { lookup: Lookup; rest: Condition[] } | undefined {
    const [best] = [...criteria.conditions, undefined]
      .flatMap((condition) => {
        const lookup = condition ? this.of(condition, criteria) : ownedBy(criteria);
        return lookup ? [{ lookup, condition }] : [];
      })
      .sort((a, b) => a.lookup.breadth - b.lookup.breadth);
    const rest = criteria.conditions.filter((condition) => condition !== best?.condition);
    return best && { lookup: best.lookup, rest };
  }

  private of(condition: Condition, criteria: Criteria): Lookup | undefined {
    const { type } = criteria;
    switch (condition.kind) {
      case 'equals': {
        const lookup = equalTo(condition, criteria);
        const isLocalized = typeof condition.subject !== 'string' && condition.subject.view;
        return lookup && isLocalized ? this.tested(lookup, condition) : lookup;
      }
      case 'range':
        return typeof condition.subject === 'string'
          ? undefined
          : inRange(type, condition.subject, condition.bounds);
      case 'links': {
        const { field, ids } = condition;
        if (!ids) return undefined;
        const isById = ids.length === 1;
        const breadth = field.unique ? BREADTH.few : BREADTH.equal;
        return { ids: linking(field, this.predicates.isLink(condition), !isById), breadth, isById };
      }
      case 'related': {
        const { field, target } = condition;
        const { other } = linkColumnsOf(field);
        const ids = linking(field, sql`${other} in (${this.idsOf(target)})`, true);
        return { ids, breadth: BREADTH.related };
      }
      case 'search': {
        const tags = tagsOf(condition.view);
        const ids = this.dialect.fullText(scopeOf(type), choicesOf(condition, [...tags, '']));
        const lookup = { ids, breadth: BREADTH.search };
        return tags.length > 0 ? this.tested(lookup, condition) : lookup;
      }
      case 'any':
        return union(condition.conditions.map((each) => this.of(each, criteria)));
      case 'all': {
        const narrowed = { ...criteria, conditions: condition.conditions };
        const breadth = this.best(narrowed)?.lookup.breadth;
        return breadth === undefined ? undefined : { ids: this.idsOf(narrowed), breadth };
      }
      case 'state':
      case 'pending':
      case 'translated':
      case 'contains':
      case 'present':
      case 'not':
        return undefined;
    }
  }

  /** An index has the values of every locale along a chain, and an entry shows only one of them. */
  private tested({ ids, breadth }: Lookup, condition: Condition): Lookup {
    const meets = sql`select 1 from entries as candidate
      where candidate.id = found.id and ${this.predicates.test(condition, 'candidate')}`;
    return {
      ids: sql`select id from (select distinct id from (${ids}) as listed) as found where (${meets}) is not null`,
      breadth,
    };
  }

  /** Selects, as `id` and in no order, exactly the entries that meet the criteria. */
  idsOf(criteria: Criteria): Sql {
    const best = this.best(criteria);
    if (best) {
      const matches = this.predicates.matchesById(sql`hit.id`, criteria, best.rest);
      return sql`select hit.id from (${best.lookup.ids}) as hit where ${matches}`;
    }
    const matches = this.predicates.matchesRow(criteria, criteria.conditions, 'hit');
    return sql`select hit.id from entries as hit where ${matches}`;
  }
}

function ownedBy({ type, states, owner }: Criteria): Lookup | undefined {
  if (!owner || (owner.exceptPublished && states.includes('published'))) return undefined;
  const ids = sql`select id from entries where created_by = ${owner.id} and type_id = ${type.id}`;
  return { ids, breadth: BREADTH.equal, isById: true };
}

function equalTo(
  { subject, values }: Condition & { kind: 'equals' },
  { type, states }: Criteria,
): Lookup | undefined {
  if (subject === 'id') {
    const ids = sql`select id from entries where ${isOneOf(sql`id`, values)}`;
    return { ids, breadth: BREADTH.few };
  }
  // A deleted entry gives up its values, so that others can take the unique ones.
  if (typeof subject === 'string' || !isInValueIndex(subject) || states.includes('deleted')) {
    return undefined;
  }
  const digests = storedNamesOf(subject).flatMap((name) =>
    values.map((value) => digestOf(type, { ...subject, name }, JSON.stringify(value))),
  );
  return {
    // A list may have several of the values.
    ids: sql`select ${sql.raw(subject.multiple && values.length > 1 ? 'distinct' : '')} entry_id as id
      from entry_values where ${isOneOf(sql`digest`, digests)}`,
    breadth: subject.unique && !values.includes('') ? BREADTH.few : BREADTH.equal,
    isById: values.length === 1,
  };
}

function inRange(type: ContentType, field: Field, bounds: Bound[]): Lookup | undefined {
  if (!hasOrderIndex(field)) return undefined;
  // PostgreSQL's statistics mix all fields' places. Ends that it can't see make it take the index.
  const ends = placeBounds(bounds, false).map(
    ({ is, key }) => sql`ascending ${sql.raw(is)} (select cast(${key} as text))`,
  );
  const ids = sql`select entry_id as id from entry_order
    where field_key = ${fieldKeyOf(type, field)} and ${allOf(ends)}`;
  return { ids, breadth: BREADTH.range };
}

function linking(field: LinkField, test: Sql, mayRepeat: boolean): Sql {
  const { isOfField, own } = linkColumnsOf(field);
  return sql`select ${sql.raw(mayRepeat ? 'distinct' : '')} ${own} as id from entry_links
    where ${isOfField} and ${test}`;
}

function union(parts: (Lookup | undefined)[]): Lookup | undefined {
  if (parts.length === 0 || !parts.every((part) => part !== undefined)) return undefined;
  const selects = parts.map(({ ids }) => sql`select id from (${ids}) as part`);
  const breadth = Math.max(...parts.map((part) => part.breadth));
  return { ids: sql.join(selects, sql` union `), breadth };
}
