// Preloaded into a server, whose create route then fails after its own transaction has ended well.
import { HttpException } from '@nestjs/common';
import { EntryCreator } from '../../dist/cms/entries/writing/entry-creator.js';

const failed = new Set();

const { createOne } = EntryCreator.prototype;
EntryCreator.prototype.createOne = async function (context, type, data) {
  const entry = await createOne.call(this, context, type, data);
  const status = /^once-(\d{3})/.exec(data.ref)?.[1];
  if (!status || failed.has(data.ref)) return entry;
  failed.add(data.ref);
  throw new HttpException('on second thoughts', Number(status));
};
