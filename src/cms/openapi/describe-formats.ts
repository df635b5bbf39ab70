import type { OpenAPIObject } from '@nestjs/swagger';

/** Adds what holds throughout, but TypeScript's types can't say: whole numbers, times and ids. */
export function describeFormats(document: OpenAPIObject): void {
  for (const schema of Object.values(document.components?.schemas ?? {})) {
    if ('$ref' in schema) continue;
    for (const [name, member] of Object.entries(schema.properties ?? {})) {
      if ('$ref' in member) continue;
      if (member.type === 'number') member.type = 'integer';
      if (name.endsWith('_at')) member.format = 'date-time';
      if (/^(id|(tenant|user|entry)_id)$/.test(name)) member.format = 'uuid';
    }
  }
}
