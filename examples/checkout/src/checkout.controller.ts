import { Body, Controller, Post } from '@nestjs/common';
import { IdempotencyService, Idempotent, Outbox } from '@onceward/nestjs';
import { CartPipe, type Cart } from './cart.js';
import { Orders, type PaidOrder } from './orders.js';
import { Payments } from './payments.js';

@Controller('checkout')
export class CheckoutController {
  constructor(
    private readonly once: IdempotencyService,
    private readonly outbox: Outbox,
    private readonly orders: Orders,
    private readonly payments: Payments,
  ) {}

  /** A retry gets the values of the steps that are done, and goes on from there. */
  @Post()
  @Idempotent({ required: true, guests: true, steps: true })
  async pay(@Body(CartPipe) cart: Cart): Promise<PaidOrder> {
    const order = await this.once.step('reserve', () => this.orders.reserve(cart));
    const charge = await this.once.call('charge', (key) => this.payments.charge(order, key));
    return this.once.step('confirm', async () => {
      const paid = await this.orders.confirm(order.id, charge.id);
      await this.outbox.add('mail.receipt', paid, { group: paid.email });
      return paid;
    });
  }
}
