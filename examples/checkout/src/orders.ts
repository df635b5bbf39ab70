import { Injectable, type OnModuleInit } from '@nestjs/common';
import { PgLedger } from '@onceward/nestjs/pg';
import type { Cart } from './cart.js';

export interface Order extends Cart {
  id: string;
}

export interface PaidOrder extends Order {
  chargeId: string;
  invoice: number;
}

/** Plain SQL. Inside a step, whatever goes through the ledger's pool joins its transaction. */
@Injectable()
export class Orders implements OnModuleInit {
  constructor(private readonly ledger: PgLedger) {}

  /** In place of your migrations. The lock is for replicas that start together. */
  async onModuleInit(): Promise<void> {
    await this.ledger.pool.query(`
      select pg_advisory_xact_lock(1);
      create sequence if not exists invoices;
      create table if not exists orders (
        id uuid primary key default gen_random_uuid(),
        email text not null,
        item text not null,
        cents integer not null,
        charge_id text,
        invoice integer
      )`);
  }

  async reserve({ email, item, cents }: Cart): Promise<Order> {
    const { rows } = await this.ledger.pool.query<Order>(
      'insert into orders (email, item, cents) values ($1, $2, $3) returning id, email, item, cents',
      [email, item, cents],
    );
    return rows[0];
  }

  async confirm(id: string, chargeId: string): Promise<PaidOrder> {
    const { rows } = await this.ledger.pool.query<PaidOrder>(
      `update orders set charge_id = $2, invoice = nextval('invoices') where id = $1
       returning id, email, item, cents, charge_id as "chargeId", invoice`,
      [id, chargeId],
    );
    return rows[0];
  }
}
