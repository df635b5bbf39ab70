import { parentPort } from 'node:worker_threads';
import { runPattern, type PatternJob } from './programs.js';

parentPort?.on('message', (job: PatternJob) => parentPort?.postMessage(runPattern(job)));
