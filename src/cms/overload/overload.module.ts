import { Module } from '@nestjs/common';
import { LoadShedder } from './load-shedder.js';
import { UnsentAnswers } from './unsent-answers.js';

@Module({ providers: [LoadShedder, UnsentAnswers] })
export class OverloadModule {}
