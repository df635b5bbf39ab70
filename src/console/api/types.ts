import type { FieldType } from '../../shared/field-types.js';

export interface Page<Row> {
  readonly data: readonly Row[];
  readonly total_count: number;
}

export type Role = 'viewer' | 'editor' | 'admin' | 'super_admin';

export interface User {
  readonly id: string;
  readonly email: string;
  readonly roles: readonly string[];
  readonly tenant_id: string;
  readonly created_at: string;
}

export type Action = 'read' | 'create' | 'update' | 'delete' | 'publish' | 'history';

export interface AccessRule {
  readonly id: string;
  readonly role: string;
  readonly schema_name: string;
  readonly actions: readonly Action[];
  readonly own: boolean;
  readonly field_mask: readonly string[];
  readonly warnings: readonly string[];
}

/** What the signed-in user may do with one content type, or with files. */
export interface Rights {
  readonly schema_name: string;
  readonly own: readonly Action[];
  readonly others: readonly Action[];
  readonly is_editor: boolean;
}

export interface Tenant {
  readonly id: string;
  readonly slug: string;
  readonly name: string;
  readonly enabled: boolean;
  readonly created_at: string;
}

export interface ApiKey {
  readonly id: string;
  readonly name: string;
  readonly prefix: string;
  readonly roles: readonly string[];
  readonly schemas: readonly string[];
  /** Null means all that the roles allow. */
  readonly actions: readonly string[] | null;
  readonly expires_at: string | null;
  readonly revoked_at: string | null;
  readonly created_at: string;
}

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

export interface FieldDefinition {
  readonly name: string;
  readonly field_type: FieldType;
  readonly label?: string;
  readonly help?: string;
  readonly multiple?: boolean;
  readonly localized?: boolean;
  readonly format?: TextFormat | null;
  readonly from?: string;
  readonly accept?: readonly string[];
  readonly component?: string;
  readonly components?: readonly string[];
  /** The definitions of the components that it names. The console adds them for an entry's form. */
  readonly shapes?: readonly Component[];
  /** A relation to a type that the user may not read. The console adds this too. */
  readonly isClosed?: boolean;
  readonly required?: boolean;
  readonly unique?: boolean;
  readonly indexed?: boolean;
  readonly default?: unknown;
  readonly validation?: readonly ValidationRule[];
  readonly relation_to?: string;
  readonly relation_type?: 'belongs_to' | 'many_to_many' | 'has_many' | 'has_one';
  readonly via?: string;
  readonly private?: boolean;
  readonly on_delete?: 'cascade' | 'restrict';
  readonly renamed_from?: string;
}

/** What content types and components share. */
export interface Definition {
  readonly name: string;
  readonly display_name?: string | null;
  readonly fields: readonly FieldDefinition[];
  readonly version?: number;
}

export interface Component extends Definition {
  readonly used_by?: Readonly<Record<'types' | 'components', readonly string[]>>;
}

export interface ContentType extends Definition {
  readonly single?: boolean;
  readonly preview_url?: string | null;
  readonly with_draft_publish?: boolean;
  readonly with_soft_delete?: boolean;
  readonly public_read?: boolean;
}

export interface Locales {
  readonly default_locale: string;
  readonly enabled_locales: readonly string[];
  readonly fallback_chain: readonly string[];
  readonly version: number;
}

export interface Translation {
  readonly status: 'published' | 'draft';
  readonly has_draft: boolean;
  readonly outdated: boolean;
  readonly outdated_fields: readonly string[];
}

export interface Entry {
  readonly id: string;
  readonly data: Readonly<Record<string, unknown>>;
  readonly version: number;
  /** These three are there for editors, on a type with drafts. */
  readonly has_draft?: boolean;
  readonly publish_at?: string | null;
  readonly publish_error?: string | null;
  /** For editors. */
  readonly created_by?: string | null;
  /** These two are there for editors, on a type with localized fields. */
  readonly translations?: Readonly<Partial<Record<string, Translation>>>;
  readonly fallback_fields?: readonly string[];
  readonly published_at?: string | null;
  readonly created_at: string;
  readonly updated_at: string;
}
