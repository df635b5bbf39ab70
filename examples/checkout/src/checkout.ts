import { Injectable } from '@nestjs/common';
import { IdempotencyService, PermanentError, Workflow } from '@onceward/nestjs';
import type { Cart } from './cart.js';
import { Orders, type PaidOrder } from './orders.js';
import { PaymentProvider } from './payment-provider.js';

@Injectable()
export class Checkout {
  constructor(
    private readonly once: IdempotencyService,
    private readonly orders: Orders,
    private readonly provider: PaymentProvider,
  ) {}

  /** After a crash, any replica goes on with it. After a 4xx, the undos run in reverse order. */
  @Workflow('checkout')
  async pay(cart: Cart): Promise<PaidOrder> {
    const order = await this.once.step('reserve', () => this.orders.reserve(cart), {
      undo: (order) => this.orders.release(order.id),
    });
    const charge = await this.once.call('charge', (key) => this.provider.charge(order, key), {
      undo: (_charge, key) => this.provider.refund(order, key),
    });
    if (charge.risk === 'high') throw new PermanentError("This card can't be accepted");
    return this.once.step('confirm', () => this.orders.confirm(order.id, charge.id));
  }
}
