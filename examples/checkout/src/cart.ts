import { BadRequestException, type PipeTransform } from '@nestjs/common';

const PRICES_IN_CENTS = new Map([
  ['book', 1900],
  ['lamp', 4500],
]);

export interface Cart {
  email: string;
  item: string;
  cents: number;
}

export class CartPipe implements PipeTransform {
  transform(body: Record<string, unknown> | undefined): Cart {
    const { email, item } = body ?? {};
    if (typeof email !== 'string' || email.length > 254 || !/^[!-?A-~]+@[\w.-]+$/.test(email)) {
      throw new BadRequestException('email must be an address');
    }
    const cents = typeof item === 'string' ? PRICES_IN_CENTS.get(item) : undefined;
    if (typeof item !== 'string' || cents === undefined) {
      throw new BadRequestException(`item must be ${[...PRICES_IN_CENTS.keys()].join(' or ')}`);
    }
    return { email, item, cents };
  }
}
