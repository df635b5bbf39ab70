import { Module } from '@nestjs/common';
import { IdempotencyModule } from '@onceward/nestjs';
import { CustomersController } from './customers.js';
import { Database, DatabaseModule } from './database.js';
import { OrdersController } from './orders.controller.js';
import { PgLedger } from './pg-ledger.js';

@Module({
  imports: [
    DatabaseModule,
    IdempotencyModule.forRootAsync({
      imports: [DatabaseModule],
      inject: [Database],
      useFactory: (database: Database) => ({ receipts: new PgLedger(database), adminPath: false }),
    }),
  ],
  controllers: [CustomersController, OrdersController],
})
export class AppModule {}
