// What every side runs: the same Drizzle statements and the same charge.
import { eq } from 'drizzle-orm';
import type { NodePgDatabase } from 'drizzle-orm/node-postgres';
import { integer, pgTable, serial, text } from 'drizzle-orm/pg-core';

export const POOL_SIZE = 10;

/** Where a side keeps its data. Without a Redis, Onceward keeps its keys in the database. */
export interface Addresses {
  readonly databaseUrl: string;
  readonly redisUrl?: string;
}

export interface Cart {
  readonly reference: string;
  readonly total: number;
}

export type Order = typeof orders.$inferSelect;

const orders = pgTable('orders', {
  id: serial().primaryKey(),
  reference: text().notNull(),
  total: integer().notNull(),
  status: text().notNull(),
  chargeId: text('charge_id'),
});

export async function reserve(db: NodePgDatabase, { reference, total }: Cart): Promise<Order> {
  const values = { reference, total, status: 'reserved' };
  const [order] = await db.insert(orders).values(values).returning();
  return order!;
}

/** A payment provider that takes no time, so that only the library's own cost is measured. */
export function charge(order: Order, key: string): Promise<{ id: string; amount: number }> {
  return Promise.resolve({ id: `ch_${key}`, amount: order.total });
}

export async function confirm(db: NodePgDatabase, id: number, chargeId: string): Promise<Order> {
  const paid = { status: 'confirmed', chargeId };
  const [order] = await db.update(orders).set(paid).where(eq(orders.id, id)).returning();
  return order!;
}
