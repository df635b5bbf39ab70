import type { components } from './generated.js';

/** The API's shapes, by the names of the server's DTOs. */
export type Schemas = components['schemas'];

export interface Page<Row> {
  readonly data: readonly Row[];
  readonly total_count: number;
}

export type Role = 'viewer' | 'editor' | 'admin' | 'super_admin';

export type User = Schemas['UserDto'];

export type Action = Schemas['AccessRuleDto']['actions'][number];

export type AccessRule = Schemas['AccessRuleDto'];

/** What the signed-in user may do with one content type, or with files. */
export type Rights = Schemas['RightsDto'];

export type Tenant = Schemas['TenantDto'];

export type ApiKey = Schemas['ApiKeyDto'];

export interface ValidationRule {
  readonly rule: 'enum' | 'min' | 'max' | 'range' | 'email' | 'url' | 'regex';
  readonly params?: {
    readonly values?: readonly unknown[];
    readonly min?: number;
    readonly max?: number;
    readonly pattern?: string;
  };
}

export type TextFormat = 'html' | 'markdown';

export interface FieldDefinition extends Omit<Schemas['FieldDto'], 'default' | 'validation'> {
  /** The definitions of the components that it names. The console adds them for an entry's form. */
  readonly shapes?: readonly Component[];
  /** A relation to a type that the user may not read. The console adds this too. */
  readonly isClosed?: boolean;
  readonly default?: unknown;
  readonly validation?: readonly ValidationRule[];
}

/** What content types and components share. */
export interface Definition {
  readonly name: string;
  readonly display_name?: string | null;
  readonly fields: readonly FieldDefinition[];
  readonly version?: number;
}

export type Component = Definition & Partial<Pick<Schemas['ComponentDto'], 'used_by'>>;

export type ContentType = Definition & Partial<Omit<Schemas['ContentTypeDto'], keyof Definition>>;

export type Locales = Schemas['LocalesDto'];

export type Translation = Schemas['TranslationDto'];

export type Entry = Schemas['EntryDto'];
