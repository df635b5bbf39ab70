import { Injectable } from '@nestjs/common';
import { isBelongsTo, type ContentType } from '../../content-types/content-type.model.js';
import type { CallerContext } from '../../platform/context/caller-context.js';
import { hasRole } from '../../platform/context/roles.js';
import { ValidationFailed } from '../../platform/errors/validation-failed.js';
import { Yielder } from '../../platform/yielder.js';
import type { Populated, PopulatedRelation, Selection } from '../input/selection.js';
import { JsonText } from '../json/json-text.js';
import { splitMembers } from '../json/members.js';
import { MediaLibrary } from '../media/media-library.js';
import { RelatedEntries } from '../search/related-entries.js';
import { MAX_PAGE_MIB, type Reserve, type Sized } from '../storage/batches.js';
import { EntryPresenter, type Shown } from './entry-presenter.js';
import type { Reading } from './reading.js';

/** The entries and files that one response may pull in. Each `belongs_to` id in them counts too. */
const MAX_ITEMS = 100_000;
/** About what an entry takes besides its data, and what each of its `belongs_to` fields adds. */
const BYTES_PER_ENTRY = 256;
const BYTES_PER_ID = 48;

/** An entry whose `data` is being filled in. */
interface Node extends Shown {
  members: Map<string, string | JsonText>;
  /** How often the response holds it. It is read and put together once. */
  times: number;
}

/** Bounds what one response pulls in, before it is read: each level can multiply it by a thousand. */
export class PopulatedSize {
  private items = 0;
  private bytes = 0;

  /** @param parameter The query parameter that a refusal names. */
  constructor(
    private readonly parameter: string,
    private readonly reserve: Reserve,
  ) {}

  get itemsLeft(): number {
    return MAX_ITEMS - this.items;
  }

  addEntries(type: ContentType, count: number, dataBytes: number): void {
    const ids = type.fields.filter(isBelongsTo).length;
    this.add(count * (1 + ids), dataBytes + count * (BYTES_PER_ENTRY + BYTES_PER_ID * ids));
  }

  add(items: number, bytes: number): void {
    this.items += items;
    this.bytes += bytes;
    if (this.itemsLeft < 0)
      throw this.refusal(`${MAX_ITEMS.toLocaleString('en')} entries and files`);
    if (this.bytes > MAX_PAGE_MIB * 2 ** 20)
      throw this.refusal(`${MAX_PAGE_MIB} MiB of related entries`);
    this.reserve(bytes);
  }

  private refusal(limit: string): ValidationFailed {
    const message = `${this.parameter} asks for over ${limit}: use smaller pages or fewer paths`;
    return ValidationFailed.of(this.parameter, 'too_long', message);
  }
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
  async populate(reading: Reading, shown: Shown[], { populate }: Selection): Promise<void> {
    if (populate.length === 0) return;
    const nodes = await toNodes(shown, () => 1);
    await this.fill(reading, nodes, populate, new PopulatedSize('populate', reading.reserve));
    for (const { dto, members } of nodes) dto.data = JsonText.fromMembers(members);
  }

  private async fill(
    reading: Reading,
    nodes: Node[],
    populate: Populated[],
    size: PopulatedSize,
  ): Promise<void> {
    const fileFields = populate
      .filter(({ kind }) => kind === 'files')
      .map(({ field }) => field.name);
    if (fileFields.length > 0) await this.fillFiles(reading, nodes, fileFields, size);
    for (const relation of populate) {
      if (relation.kind !== 'entries') continue;
      const targetsOf = await this.targetsByOwner(nodes, relation, size);
      const uses = nodes.flatMap(({ dto, times }) =>
        (targetsOf.get(dto.id) ?? []).map(({ id, bytes }) => ({ id, bytes, times })),
      );
      const texts = await this.entriesOf(reading, relation, uses, size);
      for (const { dto, members } of nodes) {
        const found = (targetsOf.get(dto.id) ?? []).flatMap(({ id }) => texts.get(id) ?? []);
        members.set(
          relation.field.name,
          JsonText.of(isBelongsTo(relation.field) ? found[0] : found),
        );
      }
    }
  }

  private async targetsByOwner(
    nodes: Node[],
    { field, target }: PopulatedRelation,
    size: PopulatedSize,
  ): Promise<Map<string, Sized[]>> {
    const byOwner = new Map<string, Sized[]>();
    const unknown: string[] = [];
    for (const { dto, targets, drafted } of nodes) {
      const ids = drafted?.get(field);
      const known = targets.get(field.name);
      if (ids) {
        byOwner.set(dto.id, await this.related.sizes(ids, target));
      } else {
        byOwner.set(dto.id, known ? [known] : []);
        if (!isBelongsTo(field)) unknown.push(dto.id);
      }
    }
    // One link more than is allowed gets the request refused.
    const links = await this.related.links(unknown, new Map([[field, target]]), size.itemsLeft + 1);
    for (const link of links) byOwner.get(link.owner)?.push(link);
    return byOwner;
  }

  /** Those of the entries that the caller may read, populated in their turn, by id. */
  private async entriesOf(
    reading: Reading,
    { target, selection }: PopulatedRelation,
    uses: (Sized & { times: number })[],
    size: PopulatedSize,
  ): Promise<Map<string, JsonText>> {
    const wanted = new Map<string, Sized & { times: number }>();
    let [count, total] = [0, 0];
    for (const { id, bytes, times } of uses) {
      wanted.set(id, { id, bytes, times: times + (wanted.get(id)?.times ?? 0) });
      count += times;
      total += times * bytes;
    }
    size.addEntries(target.type, count, total);
    const entries = await this.related.targets([...wanted.values()], target);
    const shown = await this.presenter.present(reading, target.type, entries, selection.members);
    const nodes = await toNodes(shown, (id) => wanted.get(id)?.times ?? 1);
    await this.fill(reading, nodes, selection.populate, size);

    const texts = new Map<string, JsonText>();
    const yielder = new Yielder();
    for (const node of nodes) {
      texts.set(node.dto.id, toPopulated(node));
      const pause = yielder.yieldIfDue();
      if (pause) await pause;
    }
    return texts;
  }

  private async fillFiles(
    reading: Reading,
    nodes: Node[],
    names: string[],
    size: PopulatedSize,
  ): Promise<void> {
    const uses = nodes.flatMap(({ members, times }) =>
      names.flatMap((name) => {
        const json = members.get(name)?.toString();
        return json?.startsWith('"')
          ? { members, name, times, id: JSON.parse(json) as string }
          : [];
      }),
    );
    size.add(
      uses.reduce((sum, { times }) => sum + times, 0),
      0,
    );
    reading.usesFiles();
    const records = await this.library.describe(
      reading.context,
      uses.map(({ id }) => id),
    );
    size.add(
      0,
      uses.reduce((sum, { id, times }) => sum + times * (records.get(id)?.length ?? 0), 0),
    );
    for (const { members, name, id } of uses) {
      members.set(name, records.get(id) ?? withheld(reading.context, id));
    }
  }
}

async function toNodes(shown: Shown[], timesOf: (id: string) => number): Promise<Node[]> {
  const nodes: Node[] = [];
  const yielder = new Yielder();
  for (const { dto, targets, drafted } of shown) {
    const members = splitMembers(dto.data.toString());
    nodes.push({ dto, targets, drafted, members, times: timesOf(dto.id) });
    const pause = yielder.yieldIfDue();
    if (pause) await pause;
  }
  return nodes;
}

/** An entry inside another's data. A field named `id` gives way, to a name that no field can have. */
function toPopulated({ dto, members }: Node): JsonText {
  const field = members.get('id');
  members.delete('id');
  if (field !== undefined) members.set('field:id', field);
  return JsonText.fromMembers([['id', JSON.stringify(dto.id)], ...members]);
}

/** A writer may send back what it read, and a null would clear the field. */
const withheld = (context: CallerContext, id: string): string =>
  JSON.stringify(!context.preview && (hasRole(context, 'editor') || context.rules) ? { id } : null);
