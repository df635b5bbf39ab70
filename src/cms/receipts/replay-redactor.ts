import { Injectable } from '@nestjs/common';
import type { Request } from 'express';
import { ContentTypeRepository } from '../content-types/catalog/content-type.repository.js';
import { isRecord } from '../content-types/values/json.js';
import type { EntryDto } from '../entries/entries.dto.js';
import { JsonText } from '../entries/json/json-text.js';
import { shownToWriter } from '../entries/reading/entry-view.js';
import { contextOf, type CallerContext } from '../platform/context/caller-context.js';

type Json = Record<string, unknown>;

/** Holds the entries in a replayed response to the rules that bind its caller at present. */
@Injectable()
export class ReplayRedactor {
  constructor(private readonly types: ContentTypeRepository) {}

  async redact(request: Request, body: Buffer): Promise<Buffer> {
    const context = contextOf(request);
    if (!context?.rules || !body.includes('"schema_name":')) return body;
    const response = parse(body);
    // The responses of an entry's write, of a bulk create and of a batch.
    const entries = [response, isRecord(response) ? response.results : []].flat().filter(isEntry);
    if (entries.length === 0) return body;
    const written = namesWrittenBy(request.body);
    for (const entry of entries) Object.assign(entry, await this.shown(context, entry, written));
    return Buffer.from(JSON.stringify(response));
  }

  private async shown(context: CallerContext, entry: Json, written: string[]): Promise<object> {
    const type = await this.types.find(context.tenantId, String(entry.schema_name));
    if (!type) return { data: {} };
    const dto = { ...entry, data: new JsonText(JSON.stringify(entry.data)) } as EntryDto;
    const values = new Map(written.map((name) => [name, undefined]));
    return shownToWriter(context, type, { values, links: new Map() }, dto);
  }
}

/** An extension's route may answer with other text. */
function parse(body: Buffer): unknown {
  try {
    return JSON.parse(body.toString());
  } catch {
    return undefined;
  }
}

const isEntry = (value: unknown): value is Json =>
  isRecord(value) && 'schema_name' in value && isRecord(value.data);

/** The members that a request sets. The sum of an increment is not the caller's own. */
function namesWrittenBy(body: unknown): string[] {
  const { data, items, operations } = isRecord(body) ? body : ({} as Json);
  const setting = [operations].flat().filter(isRecord);
  const ofBatch = setting
    .filter(({ op }) => !/increment/i.test(String(op)))
    .map((each) => each.data);
  const names = [data, items, ofBatch].flat().filter(isRecord).flatMap(Object.keys);
  return [...new Set(names)].flatMap((name) => [name, `${name}_id`]);
}
