import { BadRequestException, type PipeTransform } from '@nestjs/common';

export interface Cart {
  email: string;
  item: string;
  /** The provider's token for a card, never its number. */
  card: string;
}

const EMAIL = /^[!-?A-~]{1,64}@[\w.-]{1,189}$/;
const NAME = /^[\w-]{1,64}$/;

export class CartPipe implements PipeTransform {
  transform(body: Record<string, unknown> | undefined): Cart {
    const read = (field: keyof Cart, pattern: RegExp, kind: string): string => {
      const value = body?.[field];
      if (typeof value === 'string' && pattern.test(value)) return value;
      throw new BadRequestException(`${field} must be ${kind}`);
    };
    return {
      email: read('email', EMAIL, 'an address'),
      item: read('item', NAME, "a product's name"),
      card: read('card', NAME, "a card's token"),
    };
  }
}
