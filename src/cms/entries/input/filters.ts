import type { TypeOf } from '../../content-types/catalog/catalog.js';
import {
  STATUS,
  findField,
  isBelongsTo,
  isRelation,
} from '../../content-types/content-type.model.js';
import type { ContentType, RelationField } from '../../content-types/content-type.model.js';
import { Problems } from '../../content-types/values/problems.js';
import { accept, refuse, type Checked } from '../../fields/checked.js';
import { handlerOf } from '../../fields/handlers.js';
import { parseBoolean } from '../../fields/types/boolean.js';
import { readId } from '../../fields/types/relation.js';
import type { CallerContext } from '../../platform/context/caller-context.js';
import { assertMayRead, rightsOf } from '../../platform/context/rights.js';
import { ValidationFailed } from '../../platform/errors/validation-failed.js';
import { visibleEntries, type Visibility } from '../entry-access.js';
import { STATUSES, type Status } from '../entry.model.js';
import { deletedEntries, visibleFields } from '../reading/entry-view.js';
import type { Condition, Criteria } from '../search/query.model.js';
import { readComparison, readEach, wrongOperator } from './comparisons.js';
import { readStatus } from './entry-input.js';
import { unknownOperator, writtenFilters, type WrittenFilter } from './filter-syntax.js';
import { readSubject, type QueryParameters } from './parameters.js';

const DELETED = '_deleted';
/** Besides one for each field. Each is tested on every entry that a query passes. */
const MAX_FURTHER_FILTERS = 30;
/** Each costs a look at another type. */
const MAX_RELATED_FILTERS = 20;

/** Reads every `filters[…]` of one request, or throws the 422. */
export class FilterReader {
  private readonly problems = new Problems();
  private statuses?: Status[];
  private wantsDeleted = false;
  private relatedCount = 0;

  constructor(
    private readonly context: CallerContext,
    private readonly type: ContentType,
    private readonly typeOf: TypeOf,
  ) {}

  async read(parameters: QueryParameters): Promise<Criteria> {
    const { type, problems } = this;
    const conditions: Condition[] = [];
    const filters = writtenFilters(parameters, problems);
    const most = visibleFields(this.context, type).length + MAX_FURTHER_FILTERS;
    if (filters.length > most) {
      const message = `filters must be at most ${most} for ${type.name}; for several values use [in]`;
      throw ValidationFailed.of('filters', 'too_long', message);
    }
    for (const filter of filters) {
      const name = filter.path.join('.');
      if (name === STATUS && type.with_draft_publish) {
        this.readStatuses(filter);
      } else if (name === DELETED && !findField(type, DELETED)) {
        this.readDeleted(filter);
      } else {
        const condition = problems.take(filter.parameter, await this.readFilter(filter));
        if (condition) addTo(conditions, condition);
        if (condition && filter.needsValue) {
          const hasValue = problems.take(filter.parameter, await this.readHasValue(filter));
          if (hasValue) conditions.push(hasValue);
        }
      }
    }
    const visible = this.visible();
    problems.throwIfAny();
    return { type, ...visible, conditions };
  }

  private visible(): Visibility {
    if (!this.wantsDeleted) {
      const asked = this.statuses ?? ['published'];
      const { states, owner } = visibleEntries(this.context, this.type);
      const seesAll = owner?.exceptPublished && !asked.includes('draft');
      return {
        states: states.filter((state) => asked.includes(state)),
        owner: seesAll ? undefined : owner,
      };
    }
    const deleted = deletedEntries(this.context, this.type);
    if (this.statuses && this.statuses.length < STATUSES.length) {
      const reason = `can't be used with filters[${DELETED}], which lists deleted drafts too`;
      this.problems.add(`filters[${STATUS}]`, 'not_allowed', reason);
    }
    return deleted;
  }

  private readStatuses({ parameter, operator, texts }: WrittenFilter): void {
    const read = ['eq', 'ne', 'in'].includes(operator)
      ? readEach(texts, (text) => readStatus(text.trim().toLowerCase()))
      : wrongOperator(['eq', 'ne', 'in']);
    const named = this.problems.take(parameter, read) ?? [];
    this.statuses = (this.statuses ?? STATUSES).filter(
      (status) => named.includes(status) !== (operator === 'ne'),
    );
  }

  private readDeleted({ parameter, operator, texts: [text = ''] }: WrittenFilter): void {
    const read = operator === 'eq' ? parseBoolean(text) : wrongOperator(['eq']);
    this.wantsDeleted ||= this.problems.take(parameter, read) ?? false;
  }

  /** `ne` and `null=true` deny the whole of a path, so they include entries that point nowhere. */
  private async readFilter(filter: WrittenFilter): Promise<Checked<Condition>> {
    const { operator, path, texts } = filter;
    const isDenied = operator === 'null' ? parseBoolean(texts[0] ?? '') : accept(operator === 'ne');
    if (isDenied.kind === 'refused') return isDenied;
    const read = await this.readPath(this.type, path, filter);
    if (read.kind === 'refused' || !isDenied.value) return read;
    return accept({ kind: 'not', condition: read.value });
  }

  private async readHasValue(filter: WrittenFilter): Promise<Checked<Condition>> {
    const field = findField(this.type, filter.path[0] ?? '');
    if (field && isRelation(field) && !isBelongsTo(field)) {
      const advice = 'for entries that have no such link, use [ne]';
      return refuse('not_allowed', `would ask for any other link, which isn't offered: ${advice}`);
    }
    return this.readPath(this.type, filter.path, { ...filter, operator: 'null' });
  }

  private async readPath(
    type: ContentType,
    [name = '', ...rest]: string[],
    filter: WrittenFilter,
  ): Promise<Checked<Condition>> {
    const read = readSubject(this.context, type, name);
    if (read.kind === 'refused') return read;
    const subject = read.value;
    if (typeof subject === 'string' || !isRelation(subject)) {
      if (rest.length > 0) return unknownOperator(rest.join('.'));
      return readComparison(subject, filter);
    }
    const isFirstStep = rest.length === filter.path.length - 1;
    if (rest.length === 0 && (isFirstStep || isBelongsTo(subject))) {
      return this.readLinks(subject, filter);
    }
    if (isFirstStep) return this.readRelated(subject, rest, filter);
    return refuse('not_allowed', 'can reach only one relation away, as in filters[tags.label]');
  }

  private async readRelated(
    field: RelationField,
    path: string[],
    filter: WrittenFilter,
  ): Promise<Checked<Condition>> {
    if (++this.relatedCount > MAX_RELATED_FILTERS) {
      return refuse('too_long', `is over the limit of ${MAX_RELATED_FILTERS} on related entries`);
    }
    const type = await this.typeOf(field.relation_to);
    const target = { type, ...visibleEntries(this.context, type) };
    const read = await this.readPath(target.type, path, filter);
    if (read.kind === 'refused') return read;
    return accept({ kind: 'related', field, target, condition: read.value });
  }

  /** An entry shows its `belongs_to` ids to all, but a list's only as far as they may be read. */
  private async readLinks(
    field: RelationField,
    filter: WrittenFilter,
  ): Promise<Checked<Condition>> {
    const { operators } = handlerOf(field);
    if (!operators.includes(filter.operator)) return wrongOperator(operators);
    const visible = isBelongsTo(field) ? undefined : await this.visibleTargets(field);
    if (filter.operator === 'null') return accept({ kind: 'links', field, visible });
    const ids = readEach(filter.texts, (text) => readId(text.trim()));
    return ids.kind === 'refused' ? ids : accept({ kind: 'links', field, ids: ids.value, visible });
  }

  /** Undefined if all are. An API key's `schemas` don't keep it from asking by id. */
  private async visibleTargets({
    relation_to: name,
  }: RelationField): Promise<Visibility | undefined> {
    const caller = { ...this.context, schemas: [] };
    if (rightsOf(caller, name, 'others').isEditor) return undefined;
    if (caller.kind === 'anonymous') await this.typeOf(name);
    else assertMayRead(caller, name);
    return visibleEntries(caller, { name });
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
