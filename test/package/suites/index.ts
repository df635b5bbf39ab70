import { describe } from '@jest/globals';
import { Host, PLATFORMS } from '../support/host.js';
import { Installation } from '../support/installation.js';
import { NEST_VERSIONS } from '../support/nest-versions.js';
import { describeAccess } from './access.js';
import { describeAddOns } from './add-ons.js';
import { describeAnswers } from './answers.js';
import { describeBodies } from './bodies.js';
import { describeEnhancers } from './enhancers.js';
import { describeMessages } from './messages.js';
import { describeMutations } from './mutations.js';
import { describeOtherTransports } from './other-transports.js';
import { describeRecipes } from './recipes.js';
import { describeRouteOptions } from './route-options.js';
import { describeWorkers } from './workers.js';

/** Each version has a test file of its own, so that they can run side by side. */
export function describeInstalledModule(nest: number) {
  describe(`the installed module on Nest ${nest}`, () => {
    const installation = new Installation(NEST_VERSIONS.find((each) => each.nest === nest)!);

    describe.each(PLATFORMS)('and %s:', (platform) => {
      const host = new Host(installation, platform);
      describeAnswers(host);
      describeBodies(host);
      describeEnhancers(host);
      describeAccess(host);
      describeRouteOptions(host);
      describeMutations(host);
      describeRecipes(host);
      describeOtherTransports(host);
      describeAddOns(host);
    });
    describeMessages(new Host(installation));
    describeWorkers(installation);
  });
}
