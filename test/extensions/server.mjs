// The server with an extension. What a hook does is told by the entry's `title`.
import { appendFileSync, statSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { Body, Controller, Get, Inject, Module, Post, Query, Scope } from '@nestjs/common';
import { Injectable } from '@nestjs/common';
import * as cms from '../../dist/cms/index.js';
import {
  IdempotencyService,
  Outbox,
  OutboxHandler,
  Workflow,
} from '../../dist/idempotency/index.js';

const { AfterWrite, BeforeWrite, CurrentCaller, Entries, FieldError, Public, startCms } = cms;

function decorate(type, method, decorators, parameters = []) {
  parameters.forEach((decorator, at) => decorator(type.prototype, method, at));
  const descriptor = Object.getOwnPropertyDescriptor(type.prototype, method);
  const decorated = Reflect.decorate(decorators, type.prototype, method, descriptor);
  Object.defineProperty(type.prototype, method, decorated);
}

const inject = (type, ...tokens) =>
  tokens.forEach((token, at) => Inject(token)(type, undefined, at));

const seen = { writes: [], messages: [], lateWrite: null, limit: Infinity };

class Products {
  constructor(entries) {
    this.entries = entries;
  }

  async check({ data, id, caller }) {
    const system = this.entries.asSystem(caller);
    if (data.sale_price > Math.min(data.price, seen.limit)) {
      throw new FieldError('sale_price', 'is above the price');
    }
    if (data.title === 'unlisted' && data._status === 'published') throw new Error('not listed');
    data.slug = data.title.toLowerCase().replaceAll(' ', '-');
    if (data.title === 'throws') throw new Error('the tax service is away');
    if (data.title === 'reprices') data.price = 1;
    if (data.title === 'miscounts') data.price = NaN;
    if (data.title === 'writes itself') await system.update('product', id, { price: 1 });
    if (data.title === 'hangs') {
      await system.create('note', { text: 'early' });
      await sleep(1800);
      seen.lateWrite = await system.create('note', { text: 'late' }).then(() => 'ran', String);
    }
  }

  /** Fails on the given visit to an entry. A slow one makes an import commit after it. */
  async crash({ data }) {
    if (data.slow) await sleep(210);
    appendFileSync(`visits-${data.code}`, '.');
    const visit = statSync(`visits-${data.code}`).size;
    if (visit === data.fatal_visit) process.kill(process.pid, 'SIGKILL');
    if (visit === data.refused_visit) throw new FieldError('code', 'is taken by now');
  }

  async note(write) {
    seen.writes.push(write);
    const system = this.entries.asSystem(write.caller);
    await system.create('note', { text: `${write.action} ${write.id}` });
    if (write.data.title === 'throws later') throw new Error('too late');
    if (write.data.title === 'breeds') await system.create('product', { title: 'breeds' });
  }
}
inject(Products, Entries);
decorate(Products, 'check', [BeforeWrite('product'), BeforeWrite('page')]);
decorate(Products, 'note', [AfterWrite('product'), AfterWrite('page')]);
decorate(Products, 'crash', [AfterWrite('parcel')]);
if (process.env.HOOK_SCOPE) Injectable({ scope: Scope.REQUEST })(Products);

class Routes {
  constructor(entries, outbox, once) {
    Object.assign(this, { entries, outbox, once });
  }

  seen({ limit }) {
    seen.limit = Number(limit ?? Infinity);
    return seen;
  }

  async call(caller, { system, method, args }) {
    const client = system ? this.entries.asSystem(caller) : this.entries.as(caller);
    return { result: await client[method](...args) };
  }

  async note(caller, { text, fails }) {
    const notes = this.entries.as(caller);
    return notes.transaction(async () => {
      const note = await notes.create('note', { text });
      await this.outbox.add('noted', text);
      if (fails) throw new FieldError('fails', 'is set');
      return note;
    });
  }

  noted({ payload }) {
    seen.messages.push(payload);
  }

  sell(caller, { id, declines }) {
    return this.sale(caller, id, declines);
  }

  async sale(caller, id, declines) {
    const add = (stock) => this.entries.as(caller).increment('product', id, { stock });
    const { data } = await this.once.step('take', () => add(-1), { undo: () => add(1) });
    if (declines) throw new FieldError('card', 'is declined');
    return { stock: data.stock };
  }
}
inject(Routes, Entries, Outbox, IdempotencyService);
Controller('shop')(Routes);
decorate(Routes, 'seen', [Get('seen'), Public()], [Query()]);
for (const name of ['call', 'note', 'sell'])
  decorate(Routes, name, [Post(name)], [CurrentCaller(), Body()]);
decorate(Routes, 'noted', [OutboxHandler('noted')]);
decorate(Routes, 'sale', [Workflow('sale')]);

class RoutesModule {}
Module({})(RoutesModule);
class ShopModule {}
const imports = [Promise.resolve({ module: RoutesModule, controllers: [Routes] })];
Module({ imports, providers: [Products] })(ShopModule);

await startCms({ imports: [ShopModule], hookTimeoutMs: 1500 });
