// Preloaded into a server. A file in its folder that is named after a gate stops the next request
// that gets there, inside its transaction: the file becomes `<gate>.reached`, and holds it until gone.
import 'reflect-metadata';
import { existsSync, renameSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { EntryReader } from '../../dist/cms/entries/reading/entry-reader.js';
import { EntrySearch } from '../../dist/cms/entries/search/entry-search.js';
import { RelatedEntries } from '../../dist/cms/entries/search/related-entries.js';
import { EntryRepository } from '../../dist/cms/entries/storage/entry.repository.js';
import { WriteEvents } from '../../dist/cms/platform/events/write-events.js';

async function pass(gate) {
  if (!existsSync(gate)) return;
  renameSync(gate, `${gate}.reached`);
  while (existsSync(`${gate}.reached`)) await sleep(10);
}

// `<action>` and `<action>.<how many ids>`: the rows are written, and their audit records are not.
const { emit } = WriteEvents.prototype;
WriteEvents.prototype.emit = async function (event) {
  await pass(event.action);
  await pass(`${event.action}.${event.ids.length}`);
  return emit.call(this, event);
};

// `page`: a list has been read, and not yet answered.
const { page } = EntryReader.prototype;
EntryReader.prototype.page = async function (...args) {
  const read = await page.apply(this, args);
  await pass('page');
  return read;
};

// `target`: a writer holds the targets of its first relation.
const { holdExisting } = EntryRepository.prototype;
EntryRepository.prototype.holdExisting = async function (...args) {
  const held = await holdExisting.apply(this, args);
  await pass('target');
  return held;
};

// `rows.<type>` and `rows.related`: a reader has the definition, and none of the entries yet.
function gateBefore(prototype, method, gateOf) {
  const original = prototype[method];
  prototype[method] = async function (...args) {
    await pass(gateOf(...args));
    return original.apply(this, args);
  };
}
gateBefore(EntryRepository.prototype, 'find', (type) => `rows.${type.name}`);
gateBefore(EntrySearch.prototype, 'page', ({ type }) => `rows.${type.name}`);
gateBefore(EntrySearch.prototype, 'count', ({ type }) => `rows.${type.name}`);
gateBefore(RelatedEntries.prototype, 'targets', () => 'rows.related');
