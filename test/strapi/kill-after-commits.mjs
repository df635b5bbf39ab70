// Kills the import once it has filled this many groups of entries.
import { EntryImporter } from '../../dist/cms/cli/strapi/entry-importer.js';

const { fill } = EntryImporter.prototype;
let left = Number(process.env.KILL_AFTER);

EntryImporter.prototype.fill = async function* (...args) {
  for await (const count of fill.apply(this, args)) {
    if (--left === 0) process.kill(process.pid, 'SIGKILL');
    yield count;
  }
};
