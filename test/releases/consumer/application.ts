// An application as one could write it against the release. It is only ever compiled.
import { Catch, Controller, Module, Post, type ArgumentsHost } from '@nestjs/common';
import { HealthCheckService } from '@nestjs/terminus';
import {
  describeIdempotency,
  IDEMPOTENCY_SETTINGS,
  IdempotencyEvents,
  IdempotencyException,
  IdempotencyHealthIndicator,
  IdempotencyKey,
  IdempotencyModule,
  IdempotencyRedis,
  IdempotencySetupError,
  Idempotent,
  parseBoolean,
  parseDuration,
  SkipIdempotency,
  type Caller,
  type IdempotencyAuditEvent,
  type IdempotencyOptions,
} from '@onceward/nestjs';
import type { Request, Response } from 'express';
import { OwnLedger, OwnStore } from './ports.js';

interface SignedIn extends Request {
  account: Caller;
}

const annotated: IdempotencyOptions = {
  caller: (request: SignedIn) => request.account,
  isAdmin: async (request: Request) => request.get('x-role') === 'admin',
  mayReadAnswer: (request: Request, owner: Caller) => request.query.user === owner.userId,
  audit: ({ request, key }: IdempotencyAuditEvent) => console.log(request.ip, key),
  store: new OwnStore(),
  receipts: new OwnLedger(),
};

/** Options are also read, by a host that wraps another's. */
export const wrapped: IdempotencyOptions = {
  ...annotated,
  caller: (request) => annotated.caller?.(request),
};

@Controller()
@Idempotent({ required: true, ttl: '7d', secret: true })
class OrdersController {
  constructor(
    readonly redis: IdempotencyRedis,
    readonly health: HealthCheckService,
    readonly indicator: IdempotencyHealthIndicator,
    events: IdempotencyEvents,
  ) {
    events.subscribe((event) => {
      if (event.type === 'ran' || event.type === 'replayed') console.log(event.status.toFixed());
      if (event.type === 'refused') console.log(event.code, event.method.length, event.userId);
      if (event.type === 'store_call') console.log(event.durationMs + events.keysInFlight);
    });
  }

  @Post()
  @SkipIdempotency()
  async create(@IdempotencyKey() key?: string) {
    await this.redis.client?.get(key ?? '');
    return this.health.check([() => this.indicator.check()]);
  }
}

@Catch(IdempotencyException)
export class RefusalFilter {
  catch(refusal: IdempotencyException, host: ArgumentsHost) {
    const response = host.switchToHttp().getResponse<Response>();
    response.status(refusal.getStatus()).json([refusal.code, refusal.getResponse()]);
  }
}

@Module({
  imports: [
    IdempotencyModule,
    IdempotencyModule.forRoot(annotated),
    IdempotencyModule.forRoot({
      caller: (request) => ({ tenantId: request.hostname, userId: request.get('x-user') ?? '' }),
      isAdmin: (request) => request.ips.length === 0,
      mayReadAnswer: (request, owner) => request.header('x-user') === owner.userId,
      audit: async ({ request }) => console.log(request.originalUrl),
      liveSettings: () => ({ autoMethods: ['POST', 'PUT'], autoGenerate: 'yes' }),
      adminGuards: [{ canActivate: () => true }],
      adminPath: false,
    }),
    IdempotencyModule.forRootAsync({ useFactory: async () => annotated }),
    IdempotencyModule.forRootAsync({
      useClass: class {
        createIdempotencyOptions = () => annotated;
      },
    }),
  ],
  controllers: [OrdersController],
})
export class AppModule {}

export const title: string = describeIdempotency({ paths: {}, title: '' }, { methods: [] }).title;
export const parsed: [number?, boolean?] = [parseDuration('1h'), parseBoolean('on')];
export const error: Error = new IdempotencySetupError(
  IDEMPOTENCY_SETTINGS.flatMap((setting) => setting.check(setting.default) ?? []),
);
