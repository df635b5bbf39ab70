import { Injectable, type INestApplication } from '@nestjs/common';
import type { OpenAPIObject } from '@nestjs/swagger';
import { describeIdempotency } from '../../idempotency/index.js';
import { Config } from '../platform/config/config.js';
import { isEnabled } from '../platform/config/features.js';
import { Listeners } from '../platform/server/listeners.js';
import { SettingsService } from '../settings/settings.service.js';
import { buildDocument } from './build-document.js';

/** The OpenAPI document. It is made when it is first asked for, so that start-up doesn't wait. */
@Injectable()
export class ApiDescription {
  private app!: INestApplication;
  private made?: { readonly key: string; readonly document: OpenAPIObject };

  constructor(
    private readonly config: Config,
    private readonly settings: SettingsService,
    private readonly listeners: Listeners,
  ) {}

  /** Swagger reads the routes from the application itself, which can't be injected. */
  describe(app: INestApplication): void {
    this.app = app;
  }

  get document(): OpenAPIObject {
    const { methods } = this.settings.retries();
    const key = methods.join();
    if (this.made?.key !== key) this.made = { key, document: this.make(methods) };
    return this.made.document;
  }

  private make(methods: string[]): OpenAPIObject {
    const bare = buildDocument(this.app, this.listeners.urlOf('content'));
    return isEnabled('idempotency', this.config.get('LYEVE_PLUGINS'))
      ? describeIdempotency(bare, { methods })
      : bare;
  }
}
