import 'reflect-metadata';
import { Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { metadataOf } from './forms.js';
import { OrdersController } from './orders.controller.js';
import type { Form } from './protocol.js';
import { SignInGuard } from './sign-in.guard.js';

const [form, redisUrl] = process.argv.slice(2) as [Form, string];
const { controllers = [], ...rest } = await metadataOf(form, redisUrl);

@Module({ ...rest, controllers: [OrdersController, ...controllers] })
class AppModule {}

const app = await NestFactory.create(AppModule, { logger: ['error', 'warn'] });
app.useGlobalGuards(new SignInGuard());
await app.listen(0, '127.0.0.1');
process.send?.(await app.getUrl());
