import { Injectable } from '@nestjs/common';
import { BeforeWrite, FieldError, type EntryWrite } from 'onceward/cms';

export interface Product {
  title: string;
  price: number;
  sale_price?: number | null;
  stock?: number | null;
}

@Injectable()
export class Prices {
  @BeforeWrite('product')
  check({ data }: EntryWrite<Product>) {
    if ((data.sale_price ?? 0) > data.price)
      throw new FieldError('sale_price', 'is above the price');
  }
}
