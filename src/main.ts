#!/usr/bin/env node
import { AppModule } from './app.module.js';
import { startServer } from './cms/platform/server/start-server.js';

await startServer(AppModule);
