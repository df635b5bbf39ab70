// Preloaded into the server, which then adds a line to the file `resizes` for each.
import { appendFileSync } from 'node:fs';
import { Images } from '../../../dist/cms/media/images/images.js';

const { resize } = Images.prototype;
Images.prototype.resize = function (tenantId, path, size) {
  appendFileSync('resizes', `${size}\n`);
  return resize.call(this, tenantId, path, size);
};
