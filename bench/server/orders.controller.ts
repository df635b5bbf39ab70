import { Readable } from 'node:stream';
import { Body, Controller, Post, StreamableFile } from '@nestjs/common';
import { handlers } from './probe.js';
import { exportChunks, ORDER_ID_DIGITS } from './protocol.js';

/** The order, under an id that no other run has. */
export function createOrder(order: object): object {
  return { ...order, id: String(++handlers.runs).padStart(ORDER_ID_DIGITS, '0') };
}

@Controller()
export class OrdersController {
  @Post('orders')
  create(@Body() order: object): object {
    return createOrder(order);
  }

  @Post('exports')
  export(@Body('bytes') bytes: number): StreamableFile {
    handlers.runs++;
    return new StreamableFile(Readable.from(exportChunks(bytes), { objectMode: false }));
  }
}
