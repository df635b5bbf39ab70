import { Module } from '@nestjs/common';
import { startCms } from 'onceward/cms';
import { CheckoutController } from './checkout.controller.js';
import { Checkout } from './checkout.js';
import { Payments } from './payments.js';
import { Prices } from './prices.js';

@Module({ controllers: [CheckoutController], providers: [Checkout, Payments, Prices] })
class ShopModule {}

await startCms({ imports: [ShopModule] });
