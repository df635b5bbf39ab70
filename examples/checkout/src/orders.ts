import { ConflictException, Injectable, type OnModuleInit } from '@nestjs/common';
import { Outbox } from '@onceward/nestjs';
import { PgLedger } from '@onceward/nestjs/pg';
import type { Cart } from './cart.js';

export interface Order extends Cart {
  id: string;
  cents: number;
}

export interface PaidOrder extends Omit<Order, 'card'> {
  chargeId: string;
  invoice: number;
}

/** Plain SQL. Inside a step or an undo, whatever goes through the ledger's pool joins its transaction. */
@Injectable()
export class Orders implements OnModuleInit {
  constructor(
    private readonly ledger: PgLedger,
    private readonly outbox: Outbox,
  ) {}

  async reserve({ email, item, card }: Cart): Promise<Order> {
    const { rows } = await this.ledger.pool.query<Order>(
      `with taken as (
         update products set stock = stock - 1 where item = $2 and stock > 0 returning item, cents)
       insert into orders (email, item, cents, card) select $1, item, cents, $3 from taken
       returning id, email, item, cents, card`,
      [email, item, card],
    );
    if (rows.length === 0) throw new ConflictException(`${item} is not in stock`);
    return rows[0];
  }

  /** An undo commits once, so this needs no guard against putting the stock back twice. */
  async release(id: string): Promise<void> {
    await this.ledger.pool.query(
      `with released as (update orders set status = 'released' where id = $1 returning item)
       update products set stock = stock + 1 where item = (select item from released)`,
      [id],
    );
  }

  async confirm(id: string, chargeId: string): Promise<PaidOrder> {
    const { rows } = await this.ledger.pool.query<PaidOrder>(
      `update orders set status = 'paid', charge_id = $2, invoice = nextval('invoices')
       where id = $1 returning id, email, item, cents, charge_id as "chargeId", invoice`,
      [id, chargeId],
    );
    const [paid] = rows;
    await this.outbox.add('mail.receipt', paid, { group: paid.email });
    return paid;
  }

  /** In place of your migrations. The lock is for replicas that start together. */
  async onModuleInit(): Promise<void> {
    await this.ledger.pool.query(`
      select pg_advisory_xact_lock(1);
      create sequence if not exists invoices;
      create table if not exists products (
        item text primary key,
        cents integer not null,
        stock integer not null
      );
      create table if not exists orders (
        id uuid primary key default gen_random_uuid(),
        status text not null default 'reserved',
        email text not null,
        item text not null,
        cents integer not null,
        card text not null,
        charge_id text,
        invoice integer
      );
      insert into products select * from (values ('book', 1900, 1000), ('lamp', 4500, 1)) as first
      where not exists (select from products)`);
  }
}
