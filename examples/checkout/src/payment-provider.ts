import { HttpException, HttpStatus, Injectable } from '@nestjs/common';
import type { Order } from './orders.js';
import { post } from './post.js';

export interface Charge {
  id: string;
  status: 'approved' | 'declined';
  risk: 'normal' | 'high';
}

@Injectable()
export class PaymentProvider {
  /** A declined card is a 4xx, and so final. After any other error the call is made again. */
  async charge({ id, cents, card }: Order, key: string): Promise<Charge> {
    const charge = await post<Charge>('/charges', { orderId: id, cents, card }, key);
    if (charge.status === 'declined') {
      throw new HttpException('The card was declined', HttpStatus.PAYMENT_REQUIRED);
    }
    return charge;
  }

  /** By the order, because a charge whose answer was lost has no id that the shop knows. */
  async refund({ id }: Order, key: string): Promise<void> {
    await post('/refunds', { orderId: id }, key);
  }
}
