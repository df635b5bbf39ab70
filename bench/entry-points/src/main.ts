// Echoes an order through each entry point: under `keyed` with the module, under `plain` without.
import 'reflect-metadata';
import { ApolloDriver } from '@nestjs/apollo';
import { Body, Controller, Headers, Module, Param, Post } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { Args, GraphQLModule, Mutation, Resolver } from '@nestjs/graphql';
import { ClientProxyFactory, MessagePattern, Transport } from '@nestjs/microservices';
import { handlers } from '../../dist/probe.js';
import { TOKEN, USER_ID } from '../../dist/protocol.js';
import { IdempotencyModule, IdempotencyService } from './idempotency/index.js';
import { Idempotent, SkipIdempotency } from './idempotency/index.js';

const [redisUrl, port] = process.argv.slice(2);
const tcp = { transport: Transport.TCP, options: { host: '127.0.0.1', port: Number(port) } };
const client = ClientProxyFactory.create(tcp);

const typeDefs = `
  input LineInput { sku: String!, name: String!, quantity: Int! }
  type Line { sku: String!, name: String!, quantity: Int! }
  type Query { unused: Int }
  type Mutation { plain(lines: [LineInput!]!): [Line!]!, keyed(lines: [LineInput!]!): [Line!]! }`;

function echo(lines: object[]): object[] {
  handlers.runs++;
  return lines;
}

@Controller()
class OrdersController {
  constructor(private readonly once: IdempotencyService) {}

  @Post('http/:mode')
  route(@Body('lines') lines: object[]): object[] {
    return echo(lines);
  }

  @Post('run/:mode')
  @SkipIdempotency()
  async run(@Headers('idempotency-key') key: string | undefined, @Body('lines') input: object[]) {
    if (!key) return echo(input);
    return (await this.once.run({ operation: 'order', key, input }, () => echo(input))).value;
  }

  @Post('message/:mode')
  @SkipIdempotency()
  send(@Param('mode') mode: string, @Headers('idempotency-key') key: string, @Body() body: object) {
    return client.send(mode, { ...body, key });
  }

  @MessagePattern('plain')
  plain({ lines }: { lines: object[] }): object[] {
    return echo(lines);
  }

  @MessagePattern('keyed')
  @Idempotent({ key: ({ key }) => key })
  keyed({ lines }: { lines: object[] }): object[] {
    return echo(lines);
  }
}

@Resolver()
class OrdersResolver {
  @Mutation()
  plain(@Args('lines') lines: object[]): object[] {
    return echo(lines);
  }

  @Mutation()
  @Idempotent()
  keyed(@Args('lines') lines: object[]): object[] {
    return echo(lines);
  }
}

@Module({
  imports: [
    IdempotencyModule.forRoot({ store: 'redis', redisUrl }),
    GraphQLModule.forRoot({ driver: ApolloDriver, typeDefs, playground: false }),
  ],
  controllers: [OrdersController],
  providers: [OrdersResolver],
})
class AppModule {}

const app = await NestFactory.create(AppModule, { logger: ['error', 'warn'] });
app.useBodyParser('json', { limit: '10mb' });
app.use((request, _response, next) => {
  if (request.headers.authorization === TOKEN) request.user = { id: USER_ID };
  next();
});
app.connectMicroservice(tcp);
await app.startAllMicroservices();
await app.listen(0, '127.0.0.1');
process.send?.(await app.getUrl());
