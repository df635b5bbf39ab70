import { Injectable } from '@nestjs/common';
import { isBelongsTo, isRelation } from '../../content-types/content-type.model.js';
import { mapReferences, referencesOf, type Reference } from '../../content-types/values/nested.js';
import type { Json } from '../../fields/field-handler.js';
import { MAX_LINKS } from '../../fields/types/relation.js';
import type { CallerContext } from '../../platform/context/caller-context.js';
import { hasRole } from '../../platform/context/roles.js';
import { ValidationFailed } from '../../platform/errors/validation-failed.js';
import { forEachYielding } from '../../platform/yielder.js';
import type { Level, PopulatedLinks, PopulatedValue, Selection, Slot } from '../input/selection.js';
import { JsonText } from '../json/json-text.js';
import { splitMembers } from '../json/members.js';
import { MediaLibrary } from '../media/media-library.js';
import { RelatedEntries } from '../search/related-entries.js';
import type { Sized } from '../storage/batches.js';
import { EntryPresenter, type Shown } from './entry-presenter.js';
import { MAX_ITEMS, PopulatedSize } from './read-budget.js';
import type { Reading } from './reading.js';

/** An entry whose `data` is being filled in. */
interface Node extends Shown {
  members: Map<string, string | JsonText>;
  /** How often the response holds it. It is read and put together once. */
  times: number;
}

/** How often a response holds each entry or file, by id. */
class Uses extends Map<string, number> {
  add(id: string, times: number): void {
    this.set(id, times + (this.get(id) ?? 0));
  }

  /** The sum of a measure over every use. */
  total(measure: (id: string) => number = () => 1): number {
    return [...this].reduce((sum, [id, times]) => sum + times * measure(id), 0);
  }
}

interface Job {
  reading: Reading;
  size: PopulatedSize;
}

/** Puts related entries and files into responses, a level at a time. Its queries are never for single rows. */
@Injectable()
export class Populator {
  constructor(
    private readonly related: RelatedEntries,
    private readonly presenter: EntryPresenter,
    private readonly library: MediaLibrary,
  ) {}

  /** Changes the DTOs in place. */
  async populate(reading: Reading, shown: Shown[], selection: Selection): Promise<void> {
    if (selection.populate.length === 0) return;
    const job = { reading, size: new PopulatedSize('populate', reading.reserve) };
    for (const { dto, members } of await this.fill(job, shown, selection)) {
      dto.data = JsonText.fromMembers(members);
    }
  }

  private async fill(
    job: Job,
    shown: Shown[],
    { populate }: Selection,
    uses?: Uses,
  ): Promise<Node[]> {
    const nodes: Node[] = [];
    await forEachYielding(shown, ({ dto, targets, drafted }) => {
      const members = splitMembers(dto.data.toString());
      nodes.push({ dto, targets, drafted, members, times: uses?.get(dto.id) ?? 1 });
    });
    const values = populate
      .filter((each) => 'slots' in each)
      .filter(({ slots }) => slots.length > 0);
    if (values.length > 0) await this.fillValues(job, nodes, values);
    for (const each of populate) if ('level' in each) await this.fillLinks(job, nodes, each);
    return nodes;
  }

  private async fillLinks(job: Job, nodes: Node[], links: PopulatedLinks): Promise<void> {
    const { field, level } = links;
    const targetsOf = await this.targetsByOwner(nodes, links);
    const uses = new Uses();
    for (const { dto, times } of nodes) {
      for (const { id } of targetsOf.get(dto.id) ?? []) uses.add(id, times);
    }
    const texts = await this.entriesOf(job, level, [...targetsOf.values()].flat(), uses);
    const isOne = isBelongsTo(field) || field.relation_type === 'has_one';
    await forEachYielding(nodes, ({ dto, members }) => {
      const found = (targetsOf.get(dto.id) ?? []).flatMap(
        ({ id }) => texts.get(id) ?? withheld(job.reading.context, id) ?? [],
      );
      members.set(field.name, isOne ? (found[0] ?? 'null') : JsonText.fromItems(found));
    });
  }

  private async targetsByOwner(
    nodes: Node[],
    { field, level: { target } }: PopulatedLinks,
  ): Promise<Map<string, Sized[]>> {
    const byOwner = new Map<string, Sized[]>();
    const unknown: string[] = [];
    for (const { dto, targets, drafted } of nodes) {
      const ids = isRelation(field) ? drafted?.get(field) : undefined;
      const known = targets.get(field.name);
      byOwner.set(dto.id, ids ? await this.related.sizes(ids, target) : known ? [known] : []);
      if (!ids && !isBelongsTo(field)) unknown.push(dto.id);
    }
    // One link more than is allowed gets the request refused.
    const limit = (unknown.length === 1 ? MAX_LINKS : MAX_ITEMS) + 1;
    for (const link of await this.related.links(unknown, new Map([[field, target]]), limit)) {
      if ((byOwner.get(link.owner)?.push(link) ?? 0) > MAX_LINKS)
        throw tooLong(field.name, link.owner);
    }
    return byOwner;
  }

  /** Each value is parsed twice and not kept, since parsed JSON can take 25 times its size. */
  private async fillValues(job: Job, nodes: Node[], values: PopulatedValue[]): Promise<void> {
    const usesByLevel = new Map<Level | undefined, Uses>();
    let count = 0;
    await forEachValue(nodes, values, ({ times }, { field, slots }, value) => {
      for (const reference of referencesOf(field, value)) {
        const slot = slotOf(slots, reference);
        if (!slot) continue;
        job.size.assertRoomFor((count += times));
        if (!usesByLevel.has(slot.level)) usesByLevel.set(slot.level, new Uses());
        usesByLevel.get(slot.level)?.add(reference.id, times);
      }
    });
    const found = new Map<Level | undefined, Map<string, JsonText>>();
    for (const [level, uses] of usesByLevel) {
      const sized = level ? await this.related.sizes([...uses.keys()], level.target) : [];
      found.set(
        level,
        await (level ? this.entriesOf(job, level, sized, uses) : this.filesOf(job, uses)),
      );
    }
    await forEachValue(nodes, values, ({ members }, { field, slots }, value) => {
      const filled = mapReferences(field, value, (reference) => {
        const { id } = reference;
        const slot = slotOf(slots, reference);
        if (!slot) return id;
        return (found.get(slot.level)?.get(id) ?? withheld(job.reading.context, id)) as
          Json | undefined;
      });
      members.set(field.name, JsonText.of(filled));
    });
  }

  /** Those of the entries that the caller may read, populated in their turn, by id. */
  private async entriesOf(
    job: Job,
    { target, selection }: Level,
    sized: Sized[],
    uses: Uses,
  ): Promise<Map<string, JsonText>> {
    const wanted = new Map(sized.map((each) => [each.id, each]));
    job.size.addEntries(
      target.type,
      uses.total(),
      uses.total((id) => wanted.get(id)?.bytes ?? 0),
    );
    const entries = await this.related.targets([...wanted.values()], target);
    const shown = await this.presenter.present(
      job.reading,
      target.type,
      entries,
      selection.members,
    );
    const texts = new Map<string, JsonText>();
    await forEachYielding(await this.fill(job, shown, selection, uses), (node) => {
      texts.set(node.dto.id, toPopulated(node));
    });
    return texts;
  }

  private async filesOf({ reading, size }: Job, uses: Uses): Promise<Map<string, JsonText>> {
    reading.usesFiles();
    const records = await this.library.describe(reading.context, [...uses.keys()]);
    size.add(
      uses.total(),
      uses.total((id) => records.get(id)?.length ?? 0),
    );
    return new Map([...records].map(([id, record]) => [id, new JsonText(record)]));
  }
}

function forEachValue(
  nodes: Node[],
  values: PopulatedValue[],
  visit: (node: Node, populated: PopulatedValue, value: Json) => void,
): Promise<void> {
  return forEachYielding(nodes, (node) => {
    for (const populated of values) {
      const json = node.members.get(populated.field.name);
      if (typeof json === 'string') visit(node, populated, JSON.parse(json) as Json);
    }
  });
}

function slotOf(slots: Slot[], { field, path }: Reference): Slot | undefined {
  const withoutIndexes = path.replace(/\.\d+/g, '');
  return slots.find((slot) => slot.field === field && slot.path === withoutIndexes);
}

/** An entry inside another's data. A field named `id` gives way, to a name that no field can have. */
function toPopulated({ dto, members }: Node): JsonText {
  const field = members.get('id');
  members.delete('id');
  if (field !== undefined) members.set('field:id', field);
  return JsonText.fromMembers([['id', JSON.stringify(dto.id)], ...members]);
}

/** Stands for what the caller may not read. A writer may send back what it read, and a null would clear the field. */
const withheld = (context: CallerContext, id: string): JsonText | undefined =>
  !context.preview && (hasRole(context, 'editor') || context.rules)
    ? JsonText.of({ id })
    : undefined;

function tooLong(name: string, id: string): ValidationFailed {
  const most = MAX_LINKS.toLocaleString('en');
  const message = `populate finds over ${most} entries in ${name}: page them at /${id}/relations/${name}`;
  return ValidationFailed.of('populate', 'too_long', message);
}
