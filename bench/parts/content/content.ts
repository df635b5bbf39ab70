import type { Options } from '../../options.js';
import type { Target } from '../../report/targets.js';
import { creates } from './creates.js';
import { pages } from './pages.js';

export async function content(options: Options): Promise<Target[]> {
  const targets = [];
  for (const engine of options.engines) {
    targets.push(await creates(options, engine), ...(await pages(options, engine)));
  }
  return targets;
}
