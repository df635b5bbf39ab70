import { Body, Controller, Injectable, Post, type ModuleMetadata } from '@nestjs/common';
import { drizzle } from 'drizzle-orm/node-postgres';
import {
  IdempotencyModule,
  IdempotencyService,
  Workflow,
} from '../../../dist/idempotency/index.js';
import { PgLedger } from '../../../dist/idempotency/pg/index.js';
import { charge, confirm, POOL_SIZE, reserve } from './shop.js';
import type { Addresses, Cart, Order } from './shop.js';

export function application({ databaseUrl, redisUrl }: Addresses): ModuleMetadata {
  const ledger = new PgLedger({ connectionString: databaseUrl, max: POOL_SIZE });
  const db = drizzle({ client: ledger.pool });

  @Injectable()
  class Checkout {
    constructor(private readonly once: IdempotencyService) {}

    @Workflow('checkout')
    async pay(cart: Cart): Promise<Order> {
      const order = await this.once.step('reserve', () => reserve(db, cart));
      const paid = await this.once.call('charge', (key) => charge(order, key));
      return this.once.step('confirm', () => confirm(db, order.id, paid.id));
    }
  }

  @Controller()
  class ShopController {
    constructor(private readonly workflow: Checkout) {}

    @Post('checkouts')
    checkout(@Body() cart: Cart): Promise<Order> {
      return this.workflow.pay(cart);
    }
  }

  return {
    imports: [IdempotencyModule.forRoot({ receipts: ledger, store: 'redis', redisUrl })],
    controllers: [ShopController],
    providers: [Checkout],
  };
}
