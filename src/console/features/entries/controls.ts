import type { ContentType, Entry } from '../../api/types.js';
import { useRights } from '../../session/rights.js';
import { isHidden } from './model.js';

/** Which controls to show for an entry or, without one, for some entries of a type. */
export interface Controls {
  readonly create: boolean;
  readonly edit: boolean;
  readonly publish: boolean;
  readonly remove: boolean;
  readonly undelete: boolean;
  readonly history: boolean;
}

/** Whatever changes what readers see also needs `publish`. */
export function useControls(type: ContentType, entry?: Entry): Controls {
  const { may, isEditor } = useRights(type.name);
  const publish = may('publish', entry);
  const mayDraft = !!type.with_draft_publish && !entry?.publish_at;
  return {
    create: may('create') && (type.with_draft_publish || may('publish')),
    edit: may('update', entry) && (publish || mayDraft),
    publish,
    remove: may('delete', entry) && (publish || (mayDraft && (!entry || isHidden(entry)))),
    undelete: may('update', entry) && publish,
    history: isEditor && may('history', entry),
  };
}
