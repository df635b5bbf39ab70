export { startCms } from './bootstrap/start-cms.js';
export type { CmsOptions } from './extensions/cms.options.js';

export { AfterWrite, BeforeWrite, FieldError } from './entries/hooks/hook.decorators.js';
export type { CallerId, EntryWrite } from './entries/hooks/hook.decorators.js';

export { Entries } from './extensions/entries.js';
export type {
  Entry,
  EntryClient,
  ListQuery,
  ReadQuery,
  WriteOptions,
} from './extensions/entries.js';

export { CurrentCaller, RequireRole } from './extensions/routes.js';
export { Public } from './platform/context/route.decorators.js';
