import { Body, Controller, Post, type ModuleMetadata } from '@nestjs/common';
import { drizzle } from 'drizzle-orm/node-postgres';
import {
  IdempotencyModule,
  IdempotencyService,
  Idempotent,
} from '../../../dist/idempotency/index.js';
import { PgLedger } from '../../../dist/idempotency/pg/index.js';
import { charge, confirm, POOL_SIZE, reserve } from './shop.js';
import type { Addresses, Cart, Order } from './shop.js';

export function application({ databaseUrl, redisUrl }: Addresses): ModuleMetadata {
  const ledger = new PgLedger({ connectionString: databaseUrl, max: POOL_SIZE });
  const db = drizzle({ client: ledger.pool });

  @Controller()
  class ShopController {
    constructor(private readonly once: IdempotencyService) {}

    @Post('checkouts')
    @Idempotent({ steps: true })
    async checkout(@Body() cart: Cart): Promise<Order> {
      const order = await this.once.step('reserve', () => reserve(db, cart));
      const paid = await this.once.call('charge', (key) => charge(order, key));
      return this.once.step('confirm', () => confirm(db, order.id, paid.id));
    }

    @Post('orders')
    insert(@Body() cart: Cart): Promise<Order> {
      return reserve(db, cart);
    }
  }

  const store = redisUrl ? 'redis' : 'database';
  return {
    imports: [IdempotencyModule.forRoot({ receipts: ledger, store, redisUrl })],
    controllers: [ShopController],
  };
}
