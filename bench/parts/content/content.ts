import type { Options } from '../../options.js';
import type { Target } from '../../report/targets.js';
import { locales } from './locales.js';
import { pages } from './pages.js';

export async function content(options: Options): Promise<Target[]> {
  const targets = [];
  for (const engine of options.engines) {
    targets.push(...(await pages(options, engine)), ...(await locales(options, engine)));
  }
  return targets;
}
