import { IsObject } from 'class-validator';

export type SettingSource = 'env' | 'saved' | 'default';

export class SaveSettingsDto {
  /** Text by the setting's name, in any letter case. An empty text clears the saved value. */
  @IsObject()
  values!: Record<string, unknown>;
}

export class SettingDto {
  key!: string;
  /** Null for a secret. */
  value!: string | null;
  source!: SettingSource;
  /** Whether it can be changed without a restart. */
  live!: boolean;
  description!: string;
  /** Present if the value lets a retry make a duplicate. */
  warning?: string;
}

export class SettingListDto {
  settings!: SettingDto[];
}

export class SavedSettingDto {
  key!: string;
  source!: SettingSource;
  /** Present if the value lets a retry make a duplicate. */
  warning?: string;
}

export class RefusedSettingDto {
  key!: string;
  reason!: string;
}

export class SaveOutcomeDto {
  saved!: SavedSettingDto[];
  refused!: RefusedSettingDto[];
}

export class NothingSavedDto extends SaveOutcomeDto {
  error!: string;
}
