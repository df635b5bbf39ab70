import 'reflect-metadata';
import { Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { metadataOf } from './forms.js';
import type { Form } from './protocol.js';
import { SignInGuard } from './sign-in.guard.js';

const [form, redisUrl, builtModule] = process.argv.slice(2) as [Form, string, string];
const metadata = await metadataOf(form, redisUrl, builtModule);

@Module(metadata)
class AppModule {}

const adapter = form.startsWith('fastify')
  ? new (await import('@nestjs/platform-fastify')).FastifyAdapter()
  : new (await import('@nestjs/platform-express')).ExpressAdapter();
const app = await NestFactory.create(AppModule, adapter, { logger: ['error', 'warn'] });
app.useGlobalGuards(new SignInGuard());
await app.listen(0, '127.0.0.1');
process.send?.(await app.getUrl());
