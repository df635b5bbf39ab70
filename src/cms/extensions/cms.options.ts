import type { ModuleMetadata } from '@nestjs/common';

/** The argument of `startCms`. All other settings come from the environment. */
export interface CmsOptions {
  /** Your Nest modules. Their controllers, and those of what they import, are under `/api/v1`. */
  readonly imports?: ModuleMetadata['imports'];
  /** How long one call of a hook may take. Default 3000. Other writers wait 4 s for its locks. */
  readonly hookTimeoutMs?: number;
}
