import { DBOS } from '@dbos-inc/dbos-sdk';
import { DrizzleDataSource } from '@dbos-inc/drizzle-datasource';
import { Body, Controller, Headers, Post, type ModuleMetadata } from '@nestjs/common';
import type { NodePgDatabase } from 'drizzle-orm/node-postgres';
import { charge, confirm, POOL_SIZE, reserve } from './shop.js';
import type { Addresses, Cart, Order } from './shop.js';

export async function application({ databaseUrl }: Addresses): Promise<ModuleMetadata> {
  const pool = { connectionString: databaseUrl, max: POOL_SIZE };
  const source = new DrizzleDataSource<NodePgDatabase>('shop', pool);

  const checkout = DBOS.registerWorkflow(
    async (cart: Cart): Promise<Order> => {
      const order = await source.runTransaction(() => reserve(source.client, cart), {
        name: 'reserve',
      });
      const paid = await DBOS.runStep(() => charge(order, `${DBOS.workflowID}:charge`), {
        name: 'charge',
      });
      return source.runTransaction(() => confirm(source.client, order.id, paid.id), {
        name: 'confirm',
      });
    },
    { name: 'checkout' },
  );

  @Controller()
  class ShopController {
    @Post('checkouts')
    checkout(@Headers('idempotency-key') key: string, @Body() cart: Cart): Promise<Order> {
      return DBOS.withNextWorkflowID(key, () => checkout(cart));
    }
  }

  DBOS.setConfig({
    name: 'shop',
    systemDatabaseUrl: databaseUrl,
    systemDatabasePoolSize: POOL_SIZE,
    runAdminServer: false,
    logLevel: 'warn',
  });
  await DBOS.launch();
  return { controllers: [ShopController] };
}
