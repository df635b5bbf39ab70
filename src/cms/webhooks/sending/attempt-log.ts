import { Injectable } from '@nestjs/common';
import { DeliveriesRepository, type Attempt } from '../deliveries/deliveries.repository.js';

/** Stores the outcomes of attempts. Those that end during one commit share the next. */
@Injectable()
export class AttemptLog {
  private next?: { readonly attempts: Attempt[]; readonly stored: Promise<void> };
  private last: Promise<unknown> = Promise.resolve();

  constructor(private readonly deliveries: DeliveriesRepository) {}

  record(attempt: Attempt): Promise<void> {
    if (!this.next) {
      const attempts: Attempt[] = [];
      const stored = this.last.then(() => {
        this.next = undefined;
        return this.deliveries.record(attempts);
      });
      this.next = { attempts, stored };
      this.last = stored.catch(() => undefined);
    }
    this.next.attempts.push(attempt);
    return this.next.stored;
  }
}
