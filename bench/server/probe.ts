// Preloaded into each server under test. It answers the benchmark's questions on a socket of its own.
import { writeFileSync } from 'node:fs';
import { Session } from 'node:inspector/promises';
import { connect } from 'node:net';
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { createInterface } from 'node:readline';
import type { Memory, Questions } from './protocol.js';

const SAMPLING_MICROS = 250;

export const handlers = { runs: 0 };

const inspector = new Session();
const delays = monitorEventLoopDelay({ resolution: 5 });
let watcher: NodeJS.Timeout | undefined;
let peak: Memory = { rss: 0, heapAndBuffers: 0 };

function readMemory(collect: boolean): Memory {
  if (collect) {
    if (!globalThis.gc) throw new Error('The probe needs --expose-gc');
    // Buffers are freed a collection after their owners.
    globalThis.gc();
    globalThis.gc();
  }
  const { rss, heapUsed, external } = process.memoryUsage();
  return { rss, heapAndBuffers: heapUsed + external };
}

function notePeak({ rss, heapAndBuffers }: Memory): void {
  peak = {
    rss: Math.max(rss, peak.rss),
    heapAndBuffers: Math.max(heapAndBuffers, peak.heapAndBuffers),
  };
}

const questions: Questions = {
  usage() {
    const { user, system } = process.cpuUsage();
    return { cpuMicros: user + system, runs: handlers.runs };
  },
  memory: () => readMemory(true),
  watchMemory(collect) {
    peak = readMemory(collect);
    watcher = setInterval(() => notePeak(readMemory(collect)), collect ? 200 : 5);
    return null;
  },
  peakMemory() {
    clearInterval(watcher);
    return peak;
  },
  watchStrain() {
    delays.enable();
    return null;
  },
  strain: () => ({
    longestBlockMs: delays.max / 1e6,
    peakBytes: process.resourceUsage().maxRSS * 1024,
  }),
  async startProfile() {
    inspector.connect();
    await inspector.post('Profiler.enable');
    await inspector.post('Profiler.setSamplingInterval', { interval: SAMPLING_MICROS });
    await inspector.post('Profiler.start');
    return null;
  },
  async stopProfile(file) {
    const { profile } = await inspector.post('Profiler.stop');
    inspector.disconnect();
    writeFileSync(file, JSON.stringify(profile));
    return null;
  },
};

const socket = connect({ host: '127.0.0.1', port: Number(process.env.BENCH_PROBE_PORT) });
socket.setNoDelay().unref();

async function answer(line: string): Promise<void> {
  const [question, argument] = JSON.parse(line) as [keyof Questions, never];
  socket.write(`${JSON.stringify(await questions[question](argument))}\n`);
}

createInterface(socket).on('line', (line) => void answer(line));
