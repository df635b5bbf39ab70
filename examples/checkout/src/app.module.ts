import { Logger, Module } from '@nestjs/common';
import { IdempotencyModule } from '@onceward/nestjs';
import { PgLedger } from '@onceward/nestjs/pg';
import { CheckoutController } from './checkout.controller.js';
import { Checkout } from './checkout.js';
import { Mailer } from './mailer.js';
import { OperatorGuard } from './operator.guard.js';
import { Orders } from './orders.js';
import { PaymentProvider } from './payment-provider.js';

const ledger = new PgLedger({ connectionString: process.env.DATABASE_URL, max: 10 });
// As with any pg.Pool: an idle connection that breaks would else end the process.
ledger.pool.on('error', (error) => Logger.warn(error.message, 'PostgreSQL'));

@Module({
  imports: [
    IdempotencyModule.forRoot({
      receipts: ledger,
      adminPath: 'admin',
      adminGuards: [OperatorGuard],
    }),
  ],
  controllers: [CheckoutController],
  providers: [{ provide: PgLedger, useValue: ledger }, Checkout, Orders, PaymentProvider, Mailer],
})
export class AppModule {}
