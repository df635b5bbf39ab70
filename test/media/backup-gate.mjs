// Preloaded into `onceward backup`, which then waits between its snapshot and its files.
import { existsSync, writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { MediaCopy } from '../../dist/cms/cli/media-copy.js';

const { hold } = MediaCopy.prototype;
MediaCopy.prototype.hold = async function (ids) {
  writeFileSync('reached', '');
  while (!existsSync('open')) await sleep(5);
  return hold.call(this, ids);
};
