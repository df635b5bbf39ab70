import {
  STATUS,
  findField,
  isBelongsTo,
  isInverse,
  isValueField,
} from '../../content-types/content-type.model.js';
import type {
  ContentType,
  InverseField,
  RelationField,
} from '../../content-types/content-type.model.js';
import { translationOf } from '../../content-types/locales/localized-types.js';
import { Problems } from '../../content-types/values/problems.js';
import { accept, refuse, type Checked } from '../../fields/checked.js';
import { handlerOf } from '../../fields/handlers.js';
import { parseBoolean } from '../../fields/types/boolean.js';
import { readId } from '../../fields/types/relation.js';
import { assertMayRead } from '../../platform/context/rights.js';
import { ValidationFailed } from '../../platform/errors/validation-failed.js';
import type { Visibility } from '../entry-access.js';
import { STATUSES, type Status } from '../entry.model.js';
import { readsAsDraft } from '../locales/read-locale.js';
import { requireEdited, visibleFields } from '../reading/entry-view.js';
import type { Reading } from '../reading/reading.js';
import type { Condition, Criteria } from '../search/query.model.js';
import { readComparison, readEach, wrongOperator } from './comparisons.js';
import { readStatus } from './entry-input.js';
import { isDenial, unknownOperator, writtenFilters, type WrittenFilter } from './filter-syntax.js';
import { HIDDEN_SIDE, readSubject, type QueryParameters } from './parameters.js';

const DELETED = '_deleted';
const PENDING = new Map([
  ['_has_draft', 'draft'],
  ['_scheduled', 'schedule'],
] as const);
const STATUS_OPERATORS = ['eq', 'ne', 'in', 'nin'] as const;
/** Besides one for each field. Each is tested on every entry that a query passes. */
const MAX_FURTHER_FILTERS = 30;
/** Each costs a look at another type. */
const MAX_RELATED_FILTERS = 20;

type Linked = RelationField | InverseField;

/** Reads every `filters[…]` of one request, or throws the 422. */
export class FilterReader {
  private readonly problems = new Problems();
  /** Those that the filters outside any group allow. */
  private statuses?: Status[];
  /** Whether a filter asks about drafts, so that they are not left out by default. */
  private includesDrafts = false;
  private wantsDeleted = false;
  private relatedCount = 0;

  constructor(
    private readonly reading: Reading,
    private readonly type: ContentType,
  ) {}

  async read(parameters: QueryParameters): Promise<Criteria> {
    const { reading, type, problems } = this;
    const filters = writtenFilters(parameters, problems);
    const most = visibleFields(reading.context, type).length + MAX_FURTHER_FILTERS;
    if (filters.length > most) {
      const message = `filters must be at most ${most} for ${type.name}; for several values use [in]`;
      throw ValidationFailed.of('filters', 'too_long', message);
    }
    const conditions = await this.readGroup(filters, 0);
    const scope = reading.rootScopeOf(type);
    const { states, owner } = this.narrowed(scope);
    problems.throwIfAny();
    return { type, states, owner, conditions: [...scope.conditions, ...conditions] };
  }

  /** Reads filters that share their first `depth` groups, as conditions that must all hold. */
  private async readGroup(filters: WrittenFilter[], depth: number): Promise<Condition[]> {
    const conditions: Condition[] = [];
    const groups = new Map<string, WrittenFilter[]>();
    for (const filter of filters) {
      const group = filter.groups[depth];
      if (group) groups.set(group, [...(groups.get(group) ?? []), filter]);
      else for (const condition of await this.readOne(filter)) addTo(conditions, condition);
    }
    const alternatives: Condition[] = [];
    for (const [group, members] of groups) {
      const inner = await this.readGroup(members, depth + 1);
      if (group.startsWith('or')) alternatives.push({ kind: 'all', conditions: inner });
      else for (const condition of inner) addTo(conditions, condition);
    }
    if (alternatives.length > 0) conditions.push({ kind: 'any', conditions: alternatives });
    return conditions;
  }

  private async readOne(filter: WrittenFilter): Promise<Condition[]> {
    const { type, problems } = this;
    const name = filter.path.join('.');
    if (!findField(type, name)) {
      if (name === STATUS && type.with_draft_publish) return this.readStatuses(filter);
      if (name === DELETED) return this.readDeleted(filter);
      const pending = type.with_draft_publish && PENDING.get(name as '_scheduled');
      if (pending) return this.readPending(filter, pending);
    }
    const condition = problems.take(filter.parameter, await this.readFilter(filter));
    if (!condition || !filter.needsValue) return condition ? [condition] : [];
    const hasValue = problems.take(filter.parameter, await this.readHasValue(filter));
    return hasValue ? [condition, hasValue] : [];
  }

  /** What the filters on status leave of the entries that the caller may read. */
  private narrowed({ states, owner }: Visibility): Visibility {
    const { context } = this.reading;
    if (!this.wantsDeleted) {
      const usual = this.includesDrafts || context.preview ? STATUSES : ['published'];
      const asked: readonly string[] = this.statuses ?? usual;
      const seesAll = owner?.exceptPublished && !asked.includes('draft');
      return {
        states: states.filter((state) => asked.includes(state)),
        owner: seesAll ? undefined : owner,
      };
    }
    const edited = requireEdited(context, this.type, 'deleted entries need');
    if (this.statuses && this.statuses.length < STATUSES.length) {
      const reason = `can't be used with filters[${DELETED}], which lists deleted drafts too`;
      this.problems.add(`filters[${STATUS}]`, 'not_allowed', reason);
    }
    return { states: ['deleted'], owner: edited.owner };
  }

  private readStatuses({ parameter, groups, operator, texts }: WrittenFilter): Condition[] {
    const read = STATUS_OPERATORS.some((each) => each === operator)
      ? readEach(texts, (text) => readStatus(text.trim().toLowerCase()))
      : wrongOperator(STATUS_OPERATORS);
    const named = this.problems.take(parameter, read) ?? [];
    const states = STATUSES.filter((status) => named.includes(status) !== isDenial(operator));
    this.includesDrafts = true;
    const isDraft = states.length === 1 && readsAsDraft(this.type);
    if (isDraft) return [states[0] === 'draft' ? isDraft : { kind: 'not', condition: isDraft }];
    if (groups.length > 0) return [{ kind: 'state', states }];
    this.statuses = states.filter((status) => this.statuses?.includes(status) ?? true);
    return [];
  }

  private readDeleted(filter: WrittenFilter): Condition[] {
    if (filter.groups.length > 0) {
      const reason = `can't stand in a group: write filters[${DELETED}]`;
      this.problems.add(filter.parameter, 'not_allowed', reason);
    }
    this.wantsDeleted = this.readFlag(filter) || this.wantsDeleted;
    return [];
  }

  private readPending(filter: WrittenFilter, what: 'draft' | 'schedule'): Condition[] {
    const edited = requireEdited(this.reading.context, this.type, `${filter.parameter} needs`);
    const condition: Condition = {
      kind: 'pending',
      what,
      among: edited,
      locale: translationOf(this.type),
    };
    if (!this.readFlag(filter)) return [{ kind: 'not', condition }];
    this.includesDrafts = true;
    return [condition];
  }

  private readFlag({ parameter, operator, texts: [text = ''] }: WrittenFilter): boolean {
    const read = operator === 'eq' ? parseBoolean(text) : wrongOperator(['eq']);
    return this.problems.take(parameter, read) ?? false;
  }

  /** `ne`, `nin` and `null=true` deny the whole of a path, so they include entries that point nowhere. */
  private async readFilter(filter: WrittenFilter): Promise<Checked<Condition>> {
    const { operator, path, texts } = filter;
    const [first = ''] = path;
    if (/^[$_]?(or|and)$/i.test(first) && !findField(this.type, first)) {
      const example = `filters[${first}][0][<field>][<operator>]`;
      return refuse('invalid_value', `must have an index and a field, as in ${example}`);
    }
    const isDenied =
      operator === 'null' ? parseBoolean(texts[0] ?? '') : accept(isDenial(operator));
    if (isDenied.kind === 'refused') return isDenied;
    const read = await this.readPath(this.type, path, filter);
    if (read.kind === 'refused' || !isDenied.value) return read;
    return accept({ kind: 'not', condition: read.value });
  }

  private async readHasValue(filter: WrittenFilter): Promise<Checked<Condition>> {
    const field = findField(this.type, filter.path[0] ?? '');
    if (field && !isValueField(field) && !isBelongsTo(field)) {
      const advice = 'for entries that have no such link, use [ne] or [nin]';
      return refuse('not_allowed', `would ask for any other link, which isn't offered: ${advice}`);
    }
    return this.readPath(this.type, filter.path, { ...filter, operator: 'null' });
  }

  private async readPath(
    type: ContentType,
    [name = '', ...rest]: string[],
    filter: WrittenFilter,
  ): Promise<Checked<Condition>> {
    const read = readSubject(this.reading.context, type, name);
    if (read.kind === 'refused') return read;
    const subject = read.value;
    if (typeof subject === 'string' || isValueField(subject)) {
      if (rest.length > 0) return unknownOperator(rest.join('.'));
      return readComparison(subject, filter);
    }
    const isFirstStep = rest.length === filter.path.length - 1;
    if (rest.length === 0 && (isFirstStep || isBelongsTo(subject))) {
      return this.readLinks(type, subject, filter);
    }
    if (isFirstStep) return this.readRelated(subject, rest, filter);
    return refuse('not_allowed', 'can reach only one relation away, as in filters[tags.label]');
  }

  private readRelated(
    field: Linked,
    path: string[],
    filter: WrittenFilter,
  ): Promise<Checked<Condition>> {
    return this.linkedTo(field, (target) => this.readPath(target, path, filter));
  }

  private async linkedTo(
    field: Linked,
    readCondition: (target: ContentType) => Checked<Condition> | Promise<Checked<Condition>>,
  ): Promise<Checked<Condition>> {
    if (++this.relatedCount > MAX_RELATED_FILTERS) {
      return refuse('too_long', `is over the limit of ${MAX_RELATED_FILTERS} on related entries`);
    }
    const target = await this.reading.targetsOf(field);
    const link = this.reading.linkFieldOf(field, target.type);
    if (!link) return refuse('unknown_field', HIDDEN_SIDE);
    const read = await readCondition(target.type);
    if (read.kind === 'refused') return read;
    target.conditions.push(read.value);
    return accept({ kind: 'related', field: link, target });
  }

  /** Only the links whose ids the caller would be shown count. */
  private async readLinks(
    type: ContentType,
    field: Linked,
    { operator, texts }: WrittenFilter,
  ): Promise<Checked<Condition>> {
    const { reading } = this;
    const { operators } = handlerOf(field);
    if (!operators.includes(operator)) return wrongOperator(operators);
    const read =
      operator === 'null' ? accept(undefined) : readEach(texts, (text) => readId(text.trim()));
    if (read.kind === 'refused') return read;
    const ids = read.value;
    if (isInverse(field)) {
      const conditions: Condition[] = ids ? [{ kind: 'equals', subject: 'id', values: ids }] : [];
      return this.linkedTo(field, () => accept({ kind: 'all', conditions }));
    }
    // An empty page would not say that the other type is closed to the caller.
    const { context } = reading;
    if (context.kind === 'anonymous') await reading.typeOf(field.relation_to);
    else if (!isBelongsTo(field)) assertMayRead({ ...context, schemas: [] }, field.relation_to);
    return accept({ kind: 'links', field, ids, among: await reading.shownIdsOf(type, field) });
  }
}

/** Both ends of a range become one condition, which an index can answer. */
function addTo(conditions: Condition[], added: Condition): void {
  for (const known of conditions) {
    if (known.kind === 'range' && added.kind === 'range' && known.subject === added.subject) {
      known.bounds.push(...added.bounds);
      return;
    }
  }
  conditions.push(added);
}
