import { Body, Controller, Post } from '@nestjs/common';
import { IsInt, IsString, IsUUID, Min } from 'class-validator';
import { CurrentCaller, type CallerId } from 'onceward/cms';
import { Checkout, type Cart } from './checkout.js';

class CartDto implements Cart {
  @IsUUID() product!: string;
  @Min(1) @IsInt() quantity!: number;
  @IsString() card!: string;
}

@Controller('checkout')
export class CheckoutController {
  constructor(private readonly checkout: Checkout) {}

  @Post()
  pay(@CurrentCaller() caller: CallerId, @Body() cart: CartDto) {
    return this.checkout.pay(caller, { ...cart });
  }
}
