import { Readable } from 'node:stream';
import { Body, Controller, Post, Req, StreamableFile } from '@nestjs/common';
import { handlers } from './probe.js';
import { exportChunks, ORDER_ID_DIGITS } from './protocol.js';

@Controller()
export class OrdersController {
  /** Gives the order, under an id that no other run has. */
  @Post('orders')
  create(@Body() order: object): object {
    return { ...order, id: String(++handlers.runs).padStart(ORDER_ID_DIGITS, '0') };
  }

  @Post('imports')
  async import(@Req() upload: AsyncIterable<Buffer>): Promise<{ bytes: number }> {
    handlers.runs++;
    let bytes = 0;
    for await (const chunk of upload) bytes += chunk.length;
    return { bytes };
  }

  @Post('exports')
  export(@Body('bytes') bytes: number): StreamableFile {
    handlers.runs++;
    return new StreamableFile(Readable.from(exportChunks(bytes), { objectMode: false }));
  }
}
