import { TaskQueue } from '../platform/fairness/task-queue.js';

/** Of libuv's four threads, one stays free for DNS, files and decompression. */
const AT_ONCE = 3;

/** Runs password hashes a few at a time, and clients in turn. */
export class HashingQueue extends TaskQueue {
  constructor() {
    super(AT_ONCE);
  }
}
