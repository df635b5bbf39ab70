import { BadRequestException, Body, Controller, Get, Post, Req, UseGuards } from '@nestjs/common';
import { Idempotent } from '@onceward/nestjs';
import { Pool } from 'pg';
import { CustomerGuard, type CustomerRequest } from './customers.js';

interface Order {
  id: string;
  item: string;
  quantity: number;
}

const ITEM = /^\P{Cc}{1,200}$/u;
const MAX_QUANTITY = 1000;

@Controller('orders')
@UseGuards(CustomerGuard)
export class OrdersController {
  constructor(private readonly pool: Pool) {}

  /** An ordinary insert. It joins the module's transaction, and commits with its receipt. */
  @Post()
  @Idempotent({ required: true })
  async place(@Req() { user }: CustomerRequest, @Body() body?: Partial<Order>): Promise<Order> {
    const { item, quantity = 1 } = body ?? {};
    if (typeof item !== 'string' || !ITEM.test(item)) {
      throw new BadRequestException('item must be one line of at most 200 characters');
    }
    if (!Number.isInteger(quantity) || quantity < 1 || quantity > MAX_QUANTITY) {
      throw new BadRequestException(`quantity must be a whole number from 1 to ${MAX_QUANTITY}`);
    }
    const { rows } = await this.pool.query<Order>(
      `insert into orders (customer_id, item, quantity) values ($1, $2, $3)
       returning id, item, quantity`,
      [user.id, item, quantity],
    );
    return rows[0];
  }

  @Get()
  async list(@Req() { user }: CustomerRequest): Promise<Order[]> {
    const sql = 'select id, item, quantity from orders where customer_id = $1';
    return (await this.pool.query<Order>(sql, [user.id])).rows;
  }
}
