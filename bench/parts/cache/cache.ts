import type { Options } from '../../options.js';
import type { Target } from '../../report/targets.js';
import { Scope } from '../../rig/scope.js';
import { distinctUrls } from './distinct-urls.js';
import { hits } from './hits.js';

export async function cache(options: Options): Promise<Target[]> {
  return [
    ...(await Scope.run((scope) => hits(scope, options))),
    ...(await Scope.run((scope) => distinctUrls(scope, options))),
  ];
}
