// Adds up Jest's JSON reports. A suite that could not even run counts as one failure.
import { readFileSync } from 'node:fs';

const reports = process.argv.slice(2).map((path) => JSON.parse(readFileSync(path, 'utf8')));
const sum = (name) => reports.reduce((total, report) => total + report[name], 0);
const failed = sum('numFailedTests') + sum('numRuntimeErrorTestSuites');

console.log(`${sum('numPassedTests')} passed, ${failed} failed`);
