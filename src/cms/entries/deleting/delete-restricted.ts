import { ConflictException } from '@nestjs/common';
import { mayUseSchema, type CallerContext } from '../../platform/context/caller-context.js';
import { countByType, type Group } from './deletion-plan.js';

/** The 409 of `on_delete: restrict`. An API key is told nothing of a type that it may not use. */
export class DeleteRestricted extends ConflictException {
  constructor(context: CallerContext, restricted: Group[]) {
    const holders = [...countByType(restricted)].map(([name, count]) =>
      mayUseSchema(context, name)
        ? `${count} ${count === 1 ? 'entry' : 'entries'} of ${name}`
        : 'entries of another content type',
    );
    const list = [...new Set(holders)].join(' and ');
    super(`the entry can't be deleted while it is required by ${list} (on_delete is restrict)`);
  }
}
