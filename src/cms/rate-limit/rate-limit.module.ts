import { Module } from '@nestjs/common';
import { Counters } from './counters.js';
import { GuessLimit } from './guess-limit.js';
import { RequestLimit } from './request-limit.js';

@Module({
  providers: [Counters, GuessLimit, RequestLimit],
  exports: [Counters, GuessLimit],
})
export class RateLimitModule {}
