// Preloaded into a server. Each response says in `X-Queries` how many queries the process has made.
import { ServerResponse } from 'node:http';
import 'reflect-metadata';
import { Database } from '../../../dist/cms/platform/database/database.js';

let queries = 0;
for (const method of ['execute', 'lookUp']) {
  const original = Database.prototype[method];
  Database.prototype[method] = function (query) {
    queries++;
    return original.call(this, query);
  };
}

const { writeHead } = ServerResponse.prototype;
ServerResponse.prototype.writeHead = function (...args) {
  this.setHeader('X-Queries', queries);
  return writeHead.apply(this, args);
};
