import { ForbiddenException, Injectable } from '@nestjs/common';
import type { CallerContext } from '../../platform/context/caller-context.js';
import { assertMay, rightsOn, type Action } from '../../platform/context/rights.js';
import { assertMayPublish, mayPublish } from '../entry-access.js';
import { EntryRepository, type Standing } from '../storage/entry.repository.js';
import type { DeletionPlan, Group } from './deletion-plan.js';

const isSeen = ({ status, publishAt }: Standing): boolean =>
  status === 'published' || publishAt !== null;

/** Holds every entry that a delete or an undelete reaches to the caller's rules. */
@Injectable()
export class DeletionAccess {
  constructor(private readonly entries: EntryRepository) {}

  async assertMayDelete(
    context: CallerContext,
    { deleted, unlinked }: DeletionPlan,
  ): Promise<void> {
    for (const group of deleted) {
      for (const entry of await this.allowed(context, group, 'delete')) {
        if (isSeen(entry))
          assertMayPublish(context, group.type, entry, 'deleting a published or scheduled entry');
      }
    }
    // Whoever may publish the deleted entry may also take the links to it away from readers.
    const [first] = deleted;
    if (!context.rules || !first) return;
    const [target] = await this.entries.standingOf(first.ids);
    if (mayPublish(context, first.type, target)) return;
    for (const { ids } of unlinked) {
      if (!(await this.entries.standingOf(ids)).some(isSeen)) continue;
      assertMayPublish(
        context,
        first.type,
        target,
        'deleting an entry that a published one links to',
      );
    }
  }

  /** An undelete can give published entries their links back, so even that of a draft needs `publish`. */
  async assertMayUndelete(context: CallerContext, groups: Group[]): Promise<void> {
    for (const group of groups) {
      for (const entry of await this.allowed(context, group, 'update')) {
        assertMayPublish(context, group.type, entry, 'bringing an entry back');
      }
    }
  }

  /** Throws unless the action is allowed on the whole group. Without rules, that takes no query. */
  private async allowed(
    context: CallerContext,
    { type, ids }: Group,
    action: Action,
  ): Promise<Standing[]> {
    assertMay(context, type.name, action);
    const entries = context.rules ? await this.entries.standingOf(ids) : [];
    if (entries.every((entry) => rightsOn(context, type.name, entry).actions.has(action)))
      return entries;
    throw new ForbiddenException(
      `this would also ${action} entries of ${type.name} that you did not make`,
    );
  }
}
