import { Injectable } from '@nestjs/common';
import type { Order } from './orders.js';
import { post } from './post.js';

@Injectable()
export class Payments {
  charge({ id, cents }: Order, key: string): Promise<{ id: string }> {
    return post('/charges', { orderId: id, cents }, key);
  }
}
