// Kills the server in the first step that would take the index past 1,500 entries, before it commits.
import 'reflect-metadata';

const { EntryIndex } = await import('../../dist/cms/entries/indexing/entry-index.js');

const { step } = EntryIndex.prototype;
let indexed = 0;

EntryIndex.prototype.step = async function (...given) {
  const done = await step.apply(this, given);
  if ((indexed += done.count) > 1500) {
    // A query sends the writes that were deferred.
    await this.database.query.selectFrom('entry_index_backlog').selectAll().execute();
    process.kill(process.pid, 'SIGKILL');
  }
  return done;
};
