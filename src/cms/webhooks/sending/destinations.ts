import dns, { type LookupAddress } from 'node:dns';
import { isIP, type LookupFunction } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { FairSemaphore } from '../../platform/admission/fair-semaphore.js';
import { Config } from '../../platform/config/config.js';
import { ValidationFailed } from '../../platform/errors/validation-failed.js';
import { addressRule } from './address-rule.js';

const RESOLVE_WITHIN_MS = 3_000;

/** It doesn't say what a name resolves to, which would show a tenant the inside of the network. */
class NotPublic extends Error {
  constructor(host: string) {
    const what = isIP(host)
      ? 'is not a public address'
      : 'resolves to an address that is not public';
    super(`${host} ${what}, and WEBHOOK_ALLOWED_PRIVATE_NETWORKS doesn't list it`);
  }
}

/** Keeps webhooks away from addresses that are not public. */
@Injectable()
export class Destinations {
  private readonly allows: (address: string) => boolean;
  /** Node runs two look-ups at once, and a silent name server must leave one for the database's host. */
  private readonly resolver = new FairSemaphore({ name: 'name look-ups', capacity: 1 });
  /** Connections to one host share a look-up, so a slow name holds the resolver only once. */
  private readonly lookups = new Map<string, Promise<LookupAddress[]>>();

  constructor(config: Config) {
    this.allows = addressRule(config.get('WEBHOOK_ALLOWED_PRIVATE_NETWORKS').flat());
  }

  /** For sockets. They connect to the very addresses that were checked, whatever DNS says next. */
  readonly lookup: LookupFunction = (host, options, done) => {
    this.resolve(host).then(
      (addresses) => {
        if (options.all) done(null, addresses);
        else done(null, addresses[0]?.address ?? '', addresses[0]?.family);
      },
      (error: unknown) => done(error as Error, ''),
    );
  };

  /** A socket looks up no host that is an address already, so that is checked here. */
  assertAllowedAddress(url: URL): void {
    const host = hostOf(url);
    if (isIP(host) && !this.allows(host)) throw new NotPublic(host);
  }

  /** The URL to save, or a 422. A name that doesn't resolve yet is accepted. */
  async checked(given: string): Promise<string> {
    const text = given.trim();
    const url = parsed(text);
    try {
      this.assertAllowedAddress(url);
      if (isIP(hostOf(url))) return text;
      await Promise.race([this.resolve(url.hostname), sleep(RESOLVE_WITHIN_MS, 0, { ref: false })]);
    } catch (error) {
      if (error instanceof NotPublic) throw badUrl(`is refused: ${error.message}`, 'not_public');
    }
    return text;
  }

  private async resolve(host: string): Promise<LookupAddress[]> {
    const lookup =
      this.lookups.get(host) ??
      this.resolver
        .run(host, () => dns.promises.lookup(host, { all: true }))
        .finally(() => this.lookups.delete(host));
    this.lookups.set(host, lookup);
    const addresses = await lookup;
    if (addresses.every(({ address }) => this.allows(address))) return addresses;
    throw new NotPublic(host);
  }
}

function parsed(text: string): URL {
  if (!/^https?:\/\/[^/\\]/i.test(text)) {
    throw badUrl(
      'must start with https:// or http:// and a host, such as https://example.com/hook',
    );
  }
  if (/[\s\p{Cc}]/u.test(text))
    throw badUrl('must have no spaces or line breaks: write a space as %20');
  if (!URL.canParse(text)) throw badUrl('has a host or a port that is not valid');
  const url = new URL(text);
  if (url.username || url.password) {
    throw badUrl('must not hold a user name or a password: the receiver checks the signature');
  }
  if (url.hash) throw badUrl('must have no #fragment, which is never sent: write a # as %23');
  return url;
}

function badUrl(reason: string, code = 'invalid_value'): ValidationFailed {
  return ValidationFailed.of('url', code, `url ${reason}`);
}

const hostOf = ({ hostname }: URL): string => hostname.replace(/^\[|\]$/g, '');
