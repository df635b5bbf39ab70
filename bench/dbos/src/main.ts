// Serves the `application` of the file in this folder that the first argument names.
import 'reflect-metadata';
import { Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { SignInGuard } from '../../dist/sign-in.guard.js';

const [file, databaseUrl, redisUrl] = process.argv.slice(2);
const { application } = await import(`./${file}.js`);
const metadata = await application({ databaseUrl, redisUrl });

@Module(metadata)
class AppModule {}

const app = await NestFactory.create(AppModule, { logger: ['error', 'warn'] });
app.useGlobalGuards(new SignInGuard());
await app.listen(0, '127.0.0.1');
process.send?.(await app.getUrl());
