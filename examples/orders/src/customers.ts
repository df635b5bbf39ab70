import { createHash, randomBytes } from 'node:crypto';
import { Controller, Injectable, Post, UnauthorizedException } from '@nestjs/common';
import type { CanActivate, ExecutionContext } from '@nestjs/common';
import type { Request } from 'express';
import { Pool } from 'pg';

export type CustomerRequest = Request & { user: { id: string } };

const hashOf = (token: string): Buffer => createHash('sha256').update(token).digest();

@Controller('customers')
export class CustomersController {
  constructor(private readonly pool: Pool) {}

  @Post()
  async signUp(): Promise<{ token: string }> {
    const token = randomBytes(32).toString('hex');
    await this.pool.query('insert into customers (token_hash) values ($1)', [hashOf(token)]);
    return { token };
  }
}

/** Sets `request.user`, which is all that the module needs to know whose key it is. */
@Injectable()
export class CustomerGuard implements CanActivate {
  constructor(private readonly pool: Pool) {}

  async canActivate(context: ExecutionContext): Promise<boolean> {
    const request = context.switchToHttp().getRequest<CustomerRequest>();
    const token = request.headers.authorization?.replace(/^Bearer /i, '') ?? '';
    const { rows } = await this.pool.query<{ id: string }>(
      'select id from customers where token_hash = $1',
      [hashOf(token)],
    );
    const [customer] = rows;
    if (!customer) throw new UnauthorizedException();
    request.user = customer;
    return true;
  }
}
