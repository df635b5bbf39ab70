import { Body, Controller, Post } from '@nestjs/common';
import { Idempotent } from '@onceward/nestjs';
import { CartPipe, type Cart } from './cart.js';
import { Checkout } from './checkout.js';
import type { PaidOrder } from './orders.js';

@Controller('checkout')
export class CheckoutController {
  constructor(private readonly checkout: Checkout) {}

  @Post()
  @Idempotent({ required: true, guests: true })
  pay(@Body(CartPipe) cart: Cart): Promise<PaidOrder> {
    return this.checkout.pay(cart);
  }
}
