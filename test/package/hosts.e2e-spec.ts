import { describe } from '@jest/globals';
import { describeAccess } from './suites/access.js';
import { describeAddOns } from './suites/add-ons.js';
import { describeAnswers } from './suites/answers.js';
import { describeBodies } from './suites/bodies.js';
import { describeEnhancers } from './suites/enhancers.js';
import { describeOtherTransports } from './suites/other-transports.js';
import { Host } from './support/host.js';
import { NEST_VERSIONS } from './support/nest-versions.js';

describe.each(NEST_VERSIONS)('the installed module on Nest $nest', (version) => {
  const host = new Host(version);
  describeAnswers(host);
  describeBodies(host);
  describeEnhancers(host);
  describeAccess(host);
  describeOtherTransports(host);
  describeAddOns(host);
});
