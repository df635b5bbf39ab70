import { Injectable } from '@nestjs/common';
import { OutboxHandler, type OutboxMessage } from '@onceward/nestjs';
import type { PaidOrder } from './orders.js';
import { post } from './post.js';

@Injectable()
export class Mailer {
  /** It may run again after a crash. The message's id is the same then, so one mail is sent. */
  @OutboxHandler('mail.receipt')
  async sendReceipt({ id, payload: order }: OutboxMessage<PaidOrder>): Promise<void> {
    await post('/mails', { to: order.email, orderId: order.id, invoice: order.invoice }, id);
  }
}
