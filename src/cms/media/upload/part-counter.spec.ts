import { expect, it } from '@jest/globals';
import fc from 'fast-check';
import { PartCounter } from './part-counter.js';

it('counts the parts of a body, however it is cut into chunks', () => {
  const contents = fc.array(fc.constantFrom('', 'text', '\r\n--en', '--end', '\r\n'));
  const lengths = fc.infiniteStream(fc.integer({ min: 1, max: 20 }));
  const property = fc.property(contents, lengths, (parts, cuts) => {
    const body = Buffer.from(`${parts.map((part) => `--end\r\n.${part}\r\n`).join('')}--end--`);
    const counter = new PartCounter('multipart/form-data; boundary="end"');
    for (let at = 0; at < body.length;) counter.see(body.subarray(at, (at += cuts.next().value)));
    expect(counter.parts).toBe(parts.length);
  });
  fc.assert(property, { seed: 1 });
});
