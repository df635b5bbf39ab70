// Written by "npm run api:types" from the server's OpenAPI document.
export type paths = Record<string, never>;
export type webhooks = Record<string, never>;
export interface components {
    schemas: {
        readonly AccessRuleDto: {
            readonly actions: readonly ("read" | "create" | "update" | "delete" | "publish" | "history")[];
            readonly created_at: string;
            readonly field_mask: readonly string[];
            readonly id: string;
            readonly own: boolean;
            readonly role: string;
            readonly schema_name: string;
            readonly warnings: readonly string[];
        };
        readonly ActivityDto: {
            readonly covers: "all_instances";
            readonly minutes: readonly components["schemas"]["ActivityMinuteDto"][];
        };
        readonly ActivityMinuteDto: {
            readonly first_runs: number;
            readonly minute: string;
            readonly refusals: number;
            readonly replays: number;
        };
        readonly AnswerDto: {
            readonly response_body: string;
            readonly response_body_state: "whole" | "cut" | "redacted" | "omitted";
            readonly response_headers: {
                readonly [key: string]: string;
            };
            readonly status_code: number;
        };
        readonly ApiKeyDto: {
            readonly actions: readonly ("delete" | "read" | "create" | "update" | "history")[] | null;
            readonly created_at: string;
            readonly expires_at: string | null;
            readonly id: string;
            readonly name: string;
            readonly prefix: string;
            readonly revoked_at: string | null;
            readonly roles: readonly string[];
            readonly schemas: readonly string[];
            readonly tenant_id: string;
        };
        readonly ApiKeyPageDto: {
            readonly data: readonly components["schemas"]["ApiKeyDto"][];
            readonly limit: number;
            readonly offset: number;
            readonly total_count: number;
        };
        readonly AuditActorDto: {
            readonly actor: string | null;
            readonly user_id: string;
        };
        readonly AuditPageDto: {
            readonly data: readonly components["schemas"]["AuditRecordDto"][];
            readonly limit: number;
            readonly offset: number;
            readonly total: number;
            readonly total_count: number;
        };
        readonly AuditRecordDto: {
            readonly action: string;
            readonly actor: string | null;
            readonly changes: {
                readonly [key: string]: {
                    readonly from?: unknown;
                    readonly to?: unknown;
                };
            } | null;
            readonly created_at: string;
            readonly id: string;
            readonly resource_id: string;
            readonly resource_name: string | null;
            readonly resource_type: string;
            readonly tenant_id: string;
            readonly user_id: string;
        };
        readonly BatchDto: {
            readonly operations: readonly components["schemas"]["OperationDto"][];
        };
        readonly BatchResultsDto: {
            readonly results: readonly (components["schemas"]["EntryDto"] | (never | null))[];
        };
        readonly BulkCreateDto: {
            readonly items: readonly {
                readonly [key: string]: unknown;
            }[];
        };
        readonly CacheFlushedDto: {
            readonly message: string;
        };
        readonly CacheStatsDto: {
            readonly driver: "database";
            readonly entries: number;
            readonly evictions: number;
            readonly hits: number;
            readonly misses: number;
        };
        readonly CaptureDto: {
            readonly captured_at: string;
            readonly duration_ms: number;
            readonly expires_at: string;
            readonly id: string;
            readonly idempotency_key: string | null;
            readonly method: string;
            readonly replay_refusal: string | null;
            readonly request_body: string | null;
            readonly request_body_state: "whole" | "cut" | "redacted" | "omitted";
            readonly request_headers: {
                readonly [key: string]: string;
            };
            readonly response_body: string | null;
            readonly response_body_state: "whole" | "cut" | "redacted" | "omitted";
            readonly response_headers: {
                readonly [key: string]: string;
            };
            readonly status_code: number;
            readonly url: string;
            readonly user_id: string | null;
            readonly withheld: boolean;
        };
        readonly CapturePageDto: {
            readonly data: readonly components["schemas"]["CaptureSummaryDto"][];
            readonly limit: number;
            readonly offset: number;
            readonly total_count: number;
        };
        readonly CaptureRuleDto: {
            readonly created_at: string;
            readonly id: string;
            readonly method: string | null;
            readonly retention_seconds: number;
            readonly route_pattern: string;
            readonly sample_rate: number;
        };
        readonly CaptureSummaryDto: {
            readonly captured_at: string;
            readonly duration_ms: number;
            readonly expires_at: string;
            readonly id: string;
            readonly idempotency_key: string | null;
            readonly method: string;
            readonly status_code: number;
            readonly url: string;
            readonly user_id: string | null;
            readonly withheld: boolean;
        };
        readonly ChangePasswordDto: {
            readonly current_password: string;
            readonly password: string;
        };
        readonly ComponentDto: {
            readonly created_at: string;
            readonly display_name: string;
            readonly fields: readonly components["schemas"]["FieldDto"][];
            readonly id: string;
            readonly name: string;
            readonly updated_at: string;
            readonly used_by: components["schemas"]["ComponentUsersDto"];
            readonly version: number;
        };
        readonly ComponentUsersDto: {
            readonly components: readonly string[];
            readonly types: readonly string[];
        };
        readonly ContentTokenDto: {
            readonly expires_in: number;
            readonly token: string;
        };
        readonly ContentTypeDto: {
            readonly created_at: string;
            readonly display_name: string;
            readonly fields: readonly components["schemas"]["FieldDto"][];
            readonly id: string;
            readonly name: string;
            readonly preview_url: string | null;
            readonly public_read: boolean;
            readonly single: boolean;
            readonly updated_at: string;
            readonly version: number;
            readonly with_draft_publish: boolean;
            readonly with_soft_delete: boolean;
        };
        readonly ContentTypeStatsDto: {
            readonly rows: number;
        };
        readonly CoverageDto: {
            readonly auto_generate: boolean;
            readonly data_ttl: string;
            readonly methods: readonly string[];
            readonly risks: readonly components["schemas"]["RiskDto"][];
            readonly unlisted_keys: boolean;
        };
        readonly CreateApiKeyDto: {
            readonly actions?: readonly ("read" | "create" | "update" | "delete" | "history")[] | null;
            readonly expires_at?: string | null;
            readonly name: string;
            readonly roles: readonly string[];
            readonly schemas?: readonly string[] | null;
        };
        readonly CreateCaptureRuleDto: {
            readonly method?: string | null;
            readonly retention_seconds?: number;
            readonly route_pattern: string;
            readonly sample_rate?: number;
        };
        readonly CreatedApiKeyDto: {
            readonly actions: readonly ("delete" | "read" | "create" | "update" | "history")[] | null;
            readonly created_at: string;
            readonly expires_at: string | null;
            readonly id: string;
            readonly name: string;
            readonly prefix: string;
            readonly raw_key: string;
            readonly revoked_at: string | null;
            readonly roles: readonly string[];
            readonly schemas: readonly string[];
            readonly tenant_id: string;
        };
        readonly CreatedWebhookDto: {
            readonly created_at: string;
            readonly enabled: boolean;
            readonly events: readonly ("after_create" | "after_update" | "after_delete" | "after_publish" | "after_unpublish" | "media_create" | "media_update" | "media_delete")[];
            readonly health: components["schemas"]["WebhookHealthDto"];
            readonly id: string;
            readonly include_private: boolean;
            readonly name: string;
            readonly schemas: readonly string[];
            readonly secret: string;
            readonly unknown_schemas: readonly string[];
            readonly updated_at: string;
            readonly url: string;
        };
        readonly CreateTenantDto: {
            readonly name: string;
            readonly slug: string;
        };
        readonly CreateUserDto: {
            readonly email: string;
            readonly password: string;
            readonly roles: readonly string[];
        };
        readonly CreateWebhookDto: {
            readonly enabled?: boolean;
            readonly events: readonly ("after_create" | "after_update" | "after_delete" | "after_publish" | "after_unpublish" | "media_create" | "media_update" | "media_delete")[];
            readonly include_private?: boolean;
            readonly name: string;
            readonly schemas?: readonly string[];
            readonly url: string;
        };
        readonly CredentialsDto: {
            readonly email: string;
            readonly password: string;
        };
        readonly CursorPageDto: {
            readonly data: readonly components["schemas"]["EntryDto"][];
            readonly next_cursor: string | null;
        };
        readonly DeadMessageDto: {
            readonly attempts: number;
            readonly died_at: string;
            readonly error: string;
            readonly group: string | null;
            readonly id: string;
            readonly topic: string;
        };
        readonly DeadMessagePageDto: {
            readonly data: readonly components["schemas"]["DeadMessageDto"][];
            readonly limit: number;
            readonly offset: number;
            readonly total_count: number;
        };
        readonly DefineComponentDto: {
            readonly display_name?: string;
            readonly fields: readonly components["schemas"]["FieldDto"][];
            readonly name: string;
        };
        readonly DefineContentTypeDto: {
            readonly display_name?: string;
            readonly fields: readonly components["schemas"]["FieldDto"][];
            readonly name: string;
            readonly preview_url?: string | null;
            readonly public_read?: boolean;
            readonly single?: boolean;
            readonly with_draft_publish?: boolean;
            readonly with_soft_delete?: boolean;
        };
        readonly DeliveryCountDto: {
            readonly count: number;
        };
        readonly DeliveryDto: {
            readonly attempts: number;
            readonly created_at: string;
            readonly entry_id: string | null;
            readonly error: string | null;
            readonly event: "after_create" | "after_update" | "after_delete" | "after_publish" | "after_unpublish" | "media_create" | "media_update" | "media_delete";
            readonly id: string;
            readonly media_id: string | null;
            readonly next_attempt_at: string | null;
            readonly schema: string | null;
            readonly state: "dead" | "pending" | "delivered";
            readonly status_code: number | null;
        };
        readonly DeliveryPageDto: {
            readonly data: readonly components["schemas"]["DeliveryDto"][];
            readonly limit: number;
            readonly offset: number;
            readonly total_count: number;
        };
        readonly DependentDto: {
            readonly deleted: number;
            readonly drafts: number;
            readonly restricted: number;
            readonly schema_name: string;
            readonly unlinked: number;
        };
        readonly DependentsDto: {
            readonly data: readonly components["schemas"]["DependentDto"][];
        };
        readonly DiffDto: {
            readonly body_diff: readonly components["schemas"]["DifferenceDto"][];
            readonly body_diff_complete: boolean;
            readonly headers_diff: readonly components["schemas"]["DifferenceDto"][];
            readonly status_match: boolean;
        };
        readonly DifferenceDto: {
            readonly from?: (string | null) | number | boolean | readonly unknown[] | {
                readonly [key: string]: unknown;
            };
            readonly kind: "removed" | "added" | "changed";
            readonly path: string;
            readonly to?: (string | null) | number | boolean | readonly unknown[] | {
                readonly [key: string]: unknown;
            };
        };
        readonly DraftDto: {
            readonly author: string;
            readonly author_id: string;
            readonly changed_fields: readonly string[];
            readonly created_at: string;
            readonly created_by?: string | null;
            readonly data: {
                readonly [key: string]: unknown;
            };
            readonly fallback_fields?: readonly string[];
            readonly has_draft?: boolean;
            readonly id: string;
            readonly publish_at?: string | null;
            readonly publish_error?: string | null;
            readonly published_at: string | null;
            readonly resolved_locale?: string;
            readonly schema_name: string;
            readonly translations?: {
                readonly [key: string]: components["schemas"]["TranslationDto"];
            };
            readonly updated_at: string;
            readonly version: number;
        };
        readonly EntryCountDto: {
            readonly total: number;
        };
        readonly EntryDto: {
            readonly created_at: string;
            readonly created_by?: string | null;
            readonly data: {
                readonly [key: string]: unknown;
            };
            readonly fallback_fields?: readonly string[];
            readonly has_draft?: boolean;
            readonly id: string;
            readonly publish_at?: string | null;
            readonly publish_error?: string | null;
            readonly published_at: string | null;
            readonly resolved_locale?: string;
            readonly schema_name: string;
            readonly translations?: {
                readonly [key: string]: components["schemas"]["TranslationDto"];
            };
            readonly updated_at: string;
            readonly version: number;
        };
        readonly ErrorDto: {
            readonly entry_id?: string;
            readonly error: string;
            readonly errors?: readonly components["schemas"]["FieldErrorDto"][];
            readonly in_bin?: boolean;
            readonly limit?: string;
            readonly message?: string;
            readonly original_method?: string;
            readonly original_path?: string;
            readonly original_status?: number;
            readonly schema_name?: string;
        };
        readonly FieldDto: {
            readonly accept?: readonly string[];
            readonly component?: string;
            readonly components?: readonly string[];
            readonly default?: string | number | boolean | (string | number | boolean | {
                readonly [key: string]: unknown;
            } | readonly unknown[]) | readonly {
                readonly [key: string]: unknown;
            }[];
            readonly field_type: "text" | "rich_text" | "email" | "url" | "number" | "integer" | "boolean" | "date" | "datetime" | "json" | "uid" | "media" | "component" | "blocks" | "relation";
            readonly format?: "html" | "markdown" | null;
            readonly from?: string;
            readonly help?: string;
            readonly id?: string;
            readonly indexed?: boolean;
            readonly label?: string;
            readonly localized?: boolean;
            readonly multiple?: boolean;
            readonly name: string;
            readonly on_delete?: "cascade" | "restrict";
            readonly private?: boolean;
            readonly relation_to?: string;
            readonly relation_type?: "belongs_to" | "many_to_many" | "has_many" | "has_one";
            readonly renamed_from?: string;
            readonly required?: boolean;
            readonly unique?: boolean;
            readonly validation?: readonly components["schemas"]["RuleDto"][];
            readonly via?: string;
        };
        readonly FieldErrorDto: {
            readonly code: string;
            readonly field: string;
            readonly message: string;
        };
        readonly ForgotPasswordDto: {
            readonly email: string;
        };
        readonly IdempotencyKeyDto: {
            readonly completed: boolean;
            readonly created_at: string;
            readonly expires_at: string;
            readonly key: string;
            readonly method: string;
            readonly path: string;
            readonly replay_count: number;
            readonly scope?: string;
            readonly status_code: number | null;
            readonly user_id: string;
        };
        readonly IdempotencyKeyPageDto: {
            readonly data: readonly components["schemas"]["IdempotencyKeyDto"][];
            readonly limit: number;
            readonly offset: number;
            readonly total_count: number;
        };
        readonly IdempotencyStatsDto: {
            readonly backend: components["schemas"]["IdempotencyStoreDto"];
            readonly completed: number;
            readonly in_flight: number;
            readonly total: number;
        };
        readonly IdempotencyStoreDto: {
            readonly backend: string;
            readonly degraded: boolean;
            readonly reason: string;
            readonly shared: boolean;
        };
        readonly ImportColumnDto: {
            readonly field: string | null;
            readonly header: string;
            readonly is_known: boolean;
            readonly sample: readonly string[];
        };
        readonly ImportDto: {
            readonly columns: readonly components["schemas"]["ImportColumnDto"][];
            readonly created: number;
            readonly created_at: string;
            readonly dry_run: boolean;
            readonly errors: readonly components["schemas"]["ImportErrorDto"][];
            readonly filename: string;
            readonly id: string;
            readonly processed: number;
            readonly schema_name: string;
            readonly sheet: string | null;
            readonly state: "waiting" | "checking" | "writing" | "done" | "refused";
            readonly total: number | null;
            readonly unchanged: number;
            readonly updated: number;
        };
        readonly ImportErrorDto: {
            readonly field: string | null;
            readonly message: string;
            readonly row: number | null;
        };
        readonly ImportFormDto: {
            readonly columns?: string;
            readonly date_order?: "dmy" | "mdy";
            readonly decimal?: "point" | "comma";
            readonly dry_run?: boolean;
            readonly encoding?: string;
            readonly file: string;
            readonly locale?: string;
            readonly match?: string;
            readonly sheet?: string;
            readonly time_zone?: string;
        };
        readonly ImportStartedDto: {
            readonly id: string;
        };
        readonly InvitationDto: {
            readonly created_at: string;
            readonly email: string;
            readonly expires_at: string;
            readonly id: string;
            readonly roles: readonly string[];
        };
        readonly InviteDto: {
            readonly email: string;
            readonly roles: readonly string[];
        };
        readonly LinkedRevisionDto: {
            readonly author: string | null;
            readonly author_id: string | null;
            readonly changed_fields: readonly string[] | null;
            readonly created_at: string;
            readonly data: {
                readonly [key: string]: unknown;
            };
            readonly entry_id: string;
            readonly fallback_fields?: readonly string[];
            readonly id: string;
            readonly incremented_fields: readonly string[];
            readonly kind: "update" | "increment" | "draft";
            readonly links: {
                readonly [key: string]: readonly string[];
            };
            readonly saved_by: string | null;
            readonly saved_by_id: string | null;
            readonly version: number;
        };
        readonly LocalesDto: {
            readonly default_locale: string;
            readonly enabled_locales: readonly string[];
            readonly fallback_chain: readonly string[];
            readonly version: number;
        };
        readonly MediaDto: {
            readonly alt_text: string;
            readonly content_type: string;
            readonly created_at: string;
            readonly filename: string;
            readonly has_sizes: boolean;
            readonly height: number | null;
            readonly id: string;
            readonly public: boolean;
            readonly sha256: string;
            readonly size: number;
            readonly url: string;
            readonly width: number | null;
        };
        readonly MediaPageDto: {
            readonly data: readonly components["schemas"]["MediaDto"][];
            readonly limit: number;
            readonly offset: number;
            readonly total_count: number;
        };
        readonly MessageCountDto: {
            readonly count: number;
        };
        readonly NewPasswordDto: {
            readonly password: string;
        };
        readonly NothingSavedDto: {
            readonly error: string;
            readonly refused: readonly components["schemas"]["RefusedSettingDto"][];
            readonly saved: readonly components["schemas"]["SavedSettingDto"][];
        };
        readonly OperationDto: {
            readonly data?: {
                readonly [key: string]: unknown;
            };
            readonly id?: string;
            readonly if_version?: number;
            readonly locale?: string;
            readonly op: "create" | "update" | "delete" | "increment";
            readonly type: string;
        };
        readonly PreviewDto: {
            readonly expires_at: string;
            readonly token: string;
        };
        readonly PrivateFileDto: {
            readonly field: string;
            readonly filename: string;
            readonly id: string;
        };
        readonly PublishDto: {
            readonly publish_at?: string | null;
        };
        readonly RefreshDto: {
            readonly refresh_token: string;
            readonly retry_key?: string;
        };
        readonly RefusedSettingDto: {
            readonly key: string;
            readonly reason: string;
        };
        readonly RelatedEntriesDto: {
            readonly data: readonly components["schemas"]["EntryDto"][];
            readonly total: number;
        };
        readonly ReplayOptionsDto: {
            readonly confirm_mutating?: boolean;
            readonly dry_run?: boolean;
        };
        readonly ReplayResultDto: {
            readonly diff: components["schemas"]["DiffDto"];
            readonly original: components["schemas"]["CaptureDto"];
            readonly replay: components["schemas"]["AnswerDto"];
        };
        readonly ResetLinkDto: {
            readonly expires_at: string;
            readonly link: string | null;
        };
        readonly ResetPasswordDto: {
            readonly password: string;
            readonly token: string;
        };
        readonly RestoreDto: {
            readonly as_draft?: boolean;
            readonly fields?: readonly string[];
        };
        readonly RevisionDto: {
            readonly author: string | null;
            readonly author_id: string | null;
            readonly changed_fields: readonly string[] | null;
            readonly created_at: string;
            readonly data: {
                readonly [key: string]: unknown;
            };
            readonly entry_id: string;
            readonly fallback_fields?: readonly string[];
            readonly id: string;
            readonly kind: "update" | "increment" | "draft";
            readonly saved_by: string | null;
            readonly saved_by_id: string | null;
            readonly version: number;
        };
        readonly RightsDto: {
            readonly is_editor: boolean;
            readonly others: readonly ("read" | "create" | "update" | "delete" | "publish" | "history")[];
            readonly own: readonly ("read" | "create" | "update" | "delete" | "publish" | "history")[];
            readonly schema_name: string;
        };
        readonly RiskDto: {
            readonly key: string;
            readonly warning: string;
        };
        readonly RotatedSecretDto: {
            readonly new_secret: string;
        };
        readonly RuleDto: {
            readonly params?: {
                readonly [key: string]: unknown;
            };
            readonly rule: "enum" | "min" | "max" | "range" | "email" | "url" | "regex";
        };
        readonly SavedSettingDto: {
            readonly key: string;
            readonly source: "default" | "env" | "saved";
            readonly warning?: string;
        };
        readonly SaveOutcomeDto: {
            readonly refused: readonly components["schemas"]["RefusedSettingDto"][];
            readonly saved: readonly components["schemas"]["SavedSettingDto"][];
        };
        readonly SaveSettingsDto: {
            readonly values: {
                readonly [key: string]: unknown;
            };
        };
        readonly SchemaChangeDto: {
            readonly action: "add" | "remove" | "change" | "rename";
            readonly description: string;
            readonly file: string;
        };
        readonly SchemaChangesDto: {
            readonly changes: readonly components["schemas"]["SchemaChangeDto"][];
        };
        readonly SchemaDiffDto: {
            readonly changes: readonly components["schemas"]["SchemaChangeDto"][];
            readonly plan: string;
            readonly refusals: readonly string[];
        };
        readonly SchemaFilesDto: {
            readonly files: {
                readonly [key: string]: unknown;
            };
        };
        readonly SentInvitationDto: {
            readonly created_at: string;
            readonly email: string;
            readonly expires_at: string;
            readonly id: string;
            readonly link: string | null;
            readonly roles: readonly string[];
        };
        readonly SessionDto: {
            readonly refresh_token: string;
            readonly token: string;
            readonly user: components["schemas"]["UserDto"];
        };
        readonly SetAccessRuleDto: {
            readonly actions: readonly ("read" | "create" | "update" | "delete" | "publish" | "history")[];
            readonly field_mask?: readonly string[];
            readonly own?: boolean;
            readonly role: string;
            readonly schema_name: string;
        };
        readonly SetLocalesDto: {
            readonly default_locale?: string;
            readonly enabled_locales?: readonly string[];
            readonly fallback_chain?: readonly string[];
            readonly version?: number;
        };
        readonly SetRelationDto: {
            readonly ids: readonly string[];
        };
        readonly SetRolesDto: {
            readonly roles: readonly string[];
        };
        readonly SettingDto: {
            readonly description: string;
            readonly key: string;
            readonly live: boolean;
            readonly source: "default" | "env" | "saved";
            readonly value: string | null;
            readonly warning?: string;
        };
        readonly SettingListDto: {
            readonly settings: readonly components["schemas"]["SettingDto"][];
        };
        readonly SetupDto: {
            readonly email: string;
            readonly password: string;
            readonly setup_token?: string;
        };
        readonly SetupStatusDto: {
            readonly setup_required: boolean;
            readonly token_source: "log" | "env";
        };
        readonly StoredAnswerDto: {
            readonly body: string | null;
            readonly body_encoding: "utf8" | "base64";
            readonly completed: boolean;
            readonly created_at: string;
            readonly expires_at: string;
            readonly headers: {
                readonly [key: string]: string | readonly string[];
            };
            readonly kept?: boolean;
            readonly key: string;
            readonly method: string;
            readonly path: string;
            readonly replay_count: number;
            readonly scope?: string;
            readonly status_code: number | null;
            readonly steps?: readonly components["schemas"]["StoredStepDto"][];
            readonly user_id: string;
            readonly withheld?: boolean;
        };
        readonly StoredStepDto: {
            readonly body: string | null;
            readonly created_at: string;
            readonly name: string;
            readonly withheld?: boolean;
        };
        readonly TenantDto: {
            readonly created_at: string;
            readonly enabled: boolean;
            readonly id: string;
            readonly name: string;
            readonly slug: string;
            readonly updated_at: string;
        };
        readonly TenantPageDto: {
            readonly data: readonly components["schemas"]["TenantDto"][];
            readonly limit: number;
            readonly offset: number;
            readonly total_count: number;
        };
        readonly TranslationDto: {
            readonly has_draft: boolean;
            readonly outdated: boolean;
            readonly outdated_fields: readonly string[];
            readonly publish_at: string | null;
            readonly publish_error: string | null;
            readonly status: "published" | "draft";
        };
        readonly UndeleteDto: {
            readonly alone?: boolean;
            readonly data?: {
                readonly [key: string]: unknown;
            };
        };
        readonly UpdateMediaDto: {
            readonly alt_text?: string | null;
            readonly filename?: string;
            readonly public?: boolean;
        };
        readonly UpdateTenantDto: {
            readonly enabled?: boolean;
            readonly name?: string;
        };
        readonly UpdateWebhookDto: {
            readonly enabled?: boolean;
            readonly events?: readonly ("after_create" | "after_update" | "after_delete" | "after_publish" | "after_unpublish" | "media_create" | "media_update" | "media_delete")[];
            readonly include_private?: boolean;
            readonly name?: string;
            readonly schemas?: readonly string[];
            readonly url?: string;
        };
        readonly UploadDto: {
            readonly alt_text?: string;
            readonly file: readonly string[];
            readonly public?: boolean;
        };
        readonly UserDto: {
            readonly created_at: string;
            readonly email: string;
            readonly id: string;
            readonly roles: readonly string[];
            readonly tenant_id: string;
        };
        readonly WebhookDto: {
            readonly created_at: string;
            readonly enabled: boolean;
            readonly events: readonly ("after_create" | "after_update" | "after_delete" | "after_publish" | "after_unpublish" | "media_create" | "media_update" | "media_delete")[];
            readonly health: components["schemas"]["WebhookHealthDto"];
            readonly id: string;
            readonly include_private: boolean;
            readonly name: string;
            readonly schemas: readonly string[];
            readonly unknown_schemas: readonly string[];
            readonly updated_at: string;
            readonly url: string;
        };
        readonly WebhookHealthDto: {
            readonly dead: number;
            readonly error: string | null;
            readonly pending: number;
            readonly status: "idle" | "healthy" | "failing";
        };
        readonly WebhookTestDto: {
            readonly message: string;
            readonly status_code: number | null;
            readonly success: boolean;
        };
        readonly WorkActionDto: {
            readonly detail: string;
            readonly id: string;
            readonly resumes_by_itself: boolean;
        };
        readonly WorkDto: {
            readonly attempts: number;
            readonly created_at: string;
            readonly error: string | null;
            readonly id: string;
            readonly key: string;
            readonly name: string;
            readonly next_attempt_at: string | null;
            readonly resumes_by_itself: boolean;
            readonly scope?: string;
            readonly state: "failed" | "running" | "waiting";
            readonly steps: readonly components["schemas"]["WorkStepDto"][];
            readonly undoing: boolean;
            readonly user_id: string;
            readonly withheld?: boolean;
        };
        readonly WorkPageDto: {
            readonly data: readonly components["schemas"]["WorkDto"][];
            readonly limit: number;
            readonly offset: number;
            readonly total_count: number;
        };
        readonly WorkStepDto: {
            readonly at: string;
            readonly name: string;
            readonly state: "failed" | "done" | "undone";
        };
        readonly WriteEntryDto: {
            readonly data: {
                readonly [key: string]: unknown;
            };
        };
    };
    responses: never;
    parameters: never;
    requestBodies: never;
    headers: never;
    pathItems: never;
}
export type $defs = Record<string, never>;
export type operations = Record<string, never>;
