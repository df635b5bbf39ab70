// Preloaded into a server. Files in its working folder arm gates and faults, and SIGUSR2 sweeps.
import fs, { appendFileSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { setTimeout as sleep } from 'node:timers/promises';
import { Images } from '../../dist/cms/media/images/images.js';
import { SizedImages } from '../../dist/cms/media/images/sized-images.js';
import { MediaRepository } from '../../dist/cms/media/records/media.repository.js';
import { OrphansRepository } from '../../dist/cms/media/records/orphans.repository.js';
import { MediaStorage } from '../../dist/cms/media/storage/media-storage.js';
import { Sweeper } from '../../dist/cms/media/storage/sweeper.js';
import { Uploader } from '../../dist/cms/media/upload/uploader.js';

async function gate(name) {
  if (!existsSync(name)) return;
  writeFileSync(`${name}.reached`, '');
  while (existsSync(name)) await sleep(5);
}

function around({ prototype }, name, wrap) {
  const original = prototype[name];
  prototype[name] = function (...args) {
    return wrap(() => original.apply(this, args), this, ...args);
  };
}

around(OrphansRepository, 'add', async (add, _, _ids, state) => {
  await add();
  if (state === 'uploading') await gate('before-bytes');
});
around(Uploader, 'insert', (insert) => gate('after-bytes').then(insert));
around(MediaRepository, 'insert', (insert, { database }) => {
  database.afterCommit(() => gate('after-commit'));
  return gate('before-commit').then(insert);
});
around(SizedImages, 'ensure', (ensure) => gate('before-resize').then(ensure));
around(Images, 'resize', async (resize, _, _tenant, _path, size) => {
  appendFileSync('resizes', `${size}\n`);
  const sized = await resize();
  await gate('after-resize');
  return sized;
});

// Each copy notes how many there are with it.
let copies = 0;
around(MediaStorage, 'withLocalCopy', (use) => {
  appendFileSync('copies', String(++copies));
  return use().finally(() => copies--);
});

around(Sweeper, 'onApplicationBootstrap', (start, sweeper) => {
  process.on('SIGUSR2', async () => {
    await sweeper.latest;
    await sweeper.sweep(Number(readFileSync('sweep', 'utf8')));
    fs.rmSync('sweep');
  });
  start();
});

// A full disk takes the start of a file, and then fails as the kernel would.
const { createWriteStream } = fs;
fs.createWriteStream = (path, options) => {
  if (!existsSync('disk-full')) return createWriteStream(path, options);
  const full = Object.assign(new Error('ENOSPC: no space left on device'), { code: 'ENOSPC' });
  let writes = 0;
  const write = (...args) => (writes++ === 0 ? fs.write(...args) : args.at(-1)(full));
  return createWriteStream(path, { ...options, fs: { open: fs.open, close: fs.close, write } });
};
syncBuiltinESMExports();
