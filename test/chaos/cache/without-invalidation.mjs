// Preloaded into the servers of the control run. The product has no setting that does this.
import 'reflect-metadata';
import { Invalidator } from '../../../dist/cms/cache/invalidator.js';

Invalidator.prototype.onModuleInit = () => {};
