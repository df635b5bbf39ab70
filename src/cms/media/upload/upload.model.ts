/** A file that has arrived whole, and waits on the local disk. */
export interface StagedFile {
  readonly filename: string;
  readonly size: number;
  readonly sha256: string;
  readonly path: string;
}

export interface UploadedFile extends StagedFile {
  readonly altText: string;
  readonly isPublic: boolean;
}

/** A multipart body's text parts, by name and in order. */
export type FormFields = Map<string, string[]>;
