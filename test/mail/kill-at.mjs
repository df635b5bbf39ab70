// Preloaded into a server, which kills itself at the point that a file in its folder is named after.
import 'reflect-metadata';
import { existsSync, rmSync } from 'node:fs';
import { LinkSender } from '../../dist/cms/auth/links/link-sender.js';
import { Mailer } from '../../dist/cms/mail/mailer.js';
import { WriteEvents } from '../../dist/cms/platform/events/write-events.js';

function pass(point) {
  if (!existsSync(point)) return;
  rmSync(point);
  process.kill(process.pid, 'SIGKILL');
}

function around(prototype, method, before, after) {
  const original = prototype[method];
  prototype[method] = async function (...args) {
    if (before) pass(before);
    const result = await original.apply(this, args);
    pass(after);
    return result;
  };
}

around(LinkSender.prototype, 'issue', undefined, 'before-commit');
around(Mailer.prototype, 'send', 'before-sending', 'after-sending');
around(WriteEvents.prototype, 'emit', undefined, 'while-redeeming');
