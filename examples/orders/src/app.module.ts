import { Module } from '@nestjs/common';
import { IdempotencyModule } from '@onceward/nestjs';
import { CustomersController } from './customers.js';
import { DatabaseModule, ledger } from './database.js';
import { OrdersController } from './orders.controller.js';

@Module({
  imports: [DatabaseModule, IdempotencyModule.forRoot({ receipts: ledger, adminPath: false })],
  controllers: [CustomersController, OrdersController],
})
export class AppModule {}
