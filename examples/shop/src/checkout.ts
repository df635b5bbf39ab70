import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { IdempotencyService, Workflow } from 'onceward';
import { Entries, type CallerId } from 'onceward/cms';
import { Payments } from './payments.js';
import type { Product } from './prices.js';

export interface Cart {
  product: string;
  quantity: number;
  card: string;
}

@Injectable()
export class Checkout {
  constructor(
    private readonly once: IdempotencyService,
    private readonly entries: Entries,
    private readonly payments: Payments,
  ) {}

  @Workflow('checkout')
  async pay(caller: CallerId, { product, quantity, card }: Cart) {
    // A customer may only read products. The shop itself changes stock and makes orders.
    const shop = this.entries.asSystem(caller);

    const { reference, total } = await this.once.step(
      'take stock',
      async () => {
        // A product that the customer can't see is a 404, and the field's `min` rule refuses an oversale.
        await this.entries.as(caller).get('product', product);
        const { data } = await shop.increment<Product>('product', product, { stock: -quantity });
        return { reference: randomUUID(), total: quantity * (data.sale_price ?? data.price) };
      },
      { undo: () => shop.increment('product', product, { stock: quantity }) },
    );

    const charge = await this.once.call(
      'charge',
      (key) => this.payments.charge({ reference, total, card }, key),
      { undo: (_charge, key) => this.payments.refund(reference, key) },
    );

    return this.once.step('order', async () => {
      const order = { product, quantity, total, customer: caller.userId, charge };
      const { id } = await shop.create('order', order);
      return { id, total };
    });
  }
}
