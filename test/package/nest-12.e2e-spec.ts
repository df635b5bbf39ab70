import { describeInstalledModule } from './suites/index.js';

describeInstalledModule(12);
