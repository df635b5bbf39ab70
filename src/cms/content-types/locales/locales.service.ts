import { isDeepStrictEqual } from 'node:util';
import { Injectable } from '@nestjs/common';
import type { CallerContext } from '../../platform/context/caller-context.js';
import { WriteEvents, changesOf } from '../../platform/events/write-events.js';
import { assertVersion, type ExpectedVersions } from '../../platform/http/versions.js';
import { SchemaWriter } from '../schema-writer.js';
import { Problems } from '../values/problems.js';
import { canonicalLocale, type LocaleSettings } from './locale-settings.js';
import type { LocalesDto, SetLocalesDto } from './locales.dto.js';
import { LocalesRepository } from './locales.repository.js';

declare module '../../platform/events/write-events.js' {
  interface Writes {
    /** The types, which hold a copy of the settings, have no event of their own. */
    'locales.update': { settings: LocaleSettings };
  }
}

interface SetOptions {
  discardTranslations?: boolean;
  expected?: ExpectedVersions;
}

const MEMBERS = ['default_locale', 'enabled_locales', 'fallback_chain'] as const;

@Injectable()
export class LocalesService {
  constructor(
    private readonly locales: LocalesRepository,
    private readonly writer: SchemaWriter,
    private readonly events: WriteEvents,
  ) {}

  async get({ tenantId }: CallerContext): Promise<LocalesDto> {
    const { settings, version } = await this.locales.find(tenantId);
    return { ...settings, version };
  }

  /** Changes the settings and every type's entries with them, or nothing. */
  set(
    actor: CallerContext,
    given: SetLocalesDto,
    { discardTranslations, expected }: SetOptions = {},
  ): Promise<LocalesDto> {
    return this.writer.holding(actor, async (schema) => {
      const before = await this.locales.find(actor.tenantId);
      const read = typeof given.version === 'number' ? [given.version] : undefined;
      assertVersion(expected ?? read, before.version, 'list of locales');
      const settings = readSettings(given, before.settings);
      if (isDeepStrictEqual(settings, before.settings))
        return { ...settings, version: before.version };

      const version = before.version + 1;
      await this.writer.changeHeld(actor, schema, { locales: settings, discardTranslations });
      await this.locales.save(actor.tenantId, { settings, version });
      const changes = changesOf(MEMBERS, before.settings, settings);
      const subject = { ids: ['locales'], names: ['Locales'] };
      await this.events.emit({ action: 'locales.update', actor, ...subject, changes, settings });
      return { ...settings, version };
    });
  }
}

/** The settings in standard spelling, with what was left out as it is, or the 422. */
function readSettings(given: SetLocalesDto, present: LocaleSettings): LocaleSettings {
  const problems = new Problems();
  const readTag = (place: string, tag: string, among?: string[]): string => {
    const locale = canonicalLocale(tag);
    if (!locale) {
      problems.add(place, 'invalid_value', 'must be a language tag, such as en, fr-CA or zh-Hant');
    } else if (among && !among.includes(locale)) {
      problems.add(place, 'not_found', `names ${locale}, which must be in enabled_locales too`);
    }
    return locale ?? '';
  };
  const readList = (name: 'enabled_locales' | 'fallback_chain', among?: string[]): string[] => [
    ...new Set(
      (given[name] ?? present[name]).map((tag, at) => readTag(`${name}.${at}`, tag, among)),
    ),
  ];
  const enabled = readList('enabled_locales');
  const settings = {
    default_locale: readTag(
      'default_locale',
      given.default_locale ?? present.default_locale,
      enabled,
    ),
    enabled_locales: enabled,
    fallback_chain: readList('fallback_chain', enabled),
  };
  problems.throwIfAny();
  return settings;
}
