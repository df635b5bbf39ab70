import { MAX_REPORTED, Problems } from '../../content-types/values/problems.js';
import { ValidationFailed, type FieldError } from '../../platform/errors/validation-failed.js';

/** Gathers problems item by item, so that an item with many can't crowd another out of the answer. */
export class ItemProblems {
  private readonly items: FieldError[][] = [];
  private badBeforeLast = 0;

  get any(): boolean {
    return this.items.some((errors) => errors.length > 0);
  }

  /** Whether further items would go unreported. */
  get isFull(): boolean {
    return this.badBeforeLast >= MAX_REPORTED;
  }

  forItem(prefix: string): Problems {
    if (this.items.at(-1)?.length) this.badBeforeLast++;
    const errors: FieldError[] = [];
    this.items.push(errors);
    return new Problems(prefix, errors);
  }

  /** Names every bad item once, and then as many of their other problems as there is room for. */
  throwIfAny(): void {
    const bad = this.items.filter((errors) => errors.length > 0).slice(0, MAX_REPORTED);
    if (bad.length === 0) return;
    let room = MAX_REPORTED - bad.length;
    const reported = bad.flatMap((errors) => {
      const some = errors.slice(0, 1 + room);
      room -= some.length - 1;
      return some;
    });
    throw new ValidationFailed(reported);
  }
}
