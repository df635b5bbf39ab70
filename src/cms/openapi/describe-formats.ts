import type { OpenAPIObject } from '@nestjs/swagger';
import { routesOf } from './operations.js';

type Schema = NonNullable<NonNullable<OpenAPIObject['components']>['schemas']>[string];

/** Adds what holds throughout, but TypeScript's types can't say: whole numbers, times and ids. */
export function describeFormats(document: OpenAPIObject): void {
  for (const schema of Object.values(document.components?.schemas ?? {})) {
    if ('$ref' in schema) continue;
    for (const [name, member] of Object.entries(schema.properties ?? {})) {
      if ('$ref' in member) continue;
      openObjects(member);
      if (member.type === 'number' && member.format !== 'double') member.type = 'integer';
      if (name.endsWith('_at')) member.format = 'date-time';
      if (/^(id|(tenant|user|entry)_id)$/.test(name)) member.format = 'uuid';
    }
  }
  for (const { operation } of routesOf(document)) {
    for (const answer of Object.values(operation.responses)) {
      const schema = answer && 'content' in answer && answer.content?.['application/json']?.schema;
      if (schema) openObjects(schema);
    }
  }
}

/** Generators take an object that lists no members for one that can have none. */
function openObjects(schema: Schema): void {
  if ('$ref' in schema) return;
  if (schema.type === 'object' && !schema.properties && !schema.allOf && !schema.oneOf) {
    schema.additionalProperties ??= true;
  }
  if (schema.items) openObjects(schema.items);
  schema.oneOf?.forEach(openObjects);
}
