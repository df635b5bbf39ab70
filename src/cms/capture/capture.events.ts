import type { CaptureRuleDto } from './rules/rule.dto.js';

declare module '../platform/events/write-events.js' {
  interface Writes {
    'capture_rule.create': { rule: CaptureRuleDto };
    'capture_rule.delete': { rule: CaptureRuleDto };
    'capture.delete': object;
    /** A write that really ran, beside the events of that write. */
    'capture.replay': object;
  }
}
