import { Injectable, UnauthorizedException } from '@nestjs/common';
import { JwtService, TokenExpiredError } from '@nestjs/jwt';
import type { CallerContext } from '../../platform/context/caller-context.js';
import { rightsOn, type Preview } from '../../platform/context/rights.js';
import { ValidationFailed } from '../../platform/errors/validation-failed.js';
import type { PreviewDto } from '../entries.dto.js';
import { orNotFound } from '../entry.model.js';
import { EntryRepository } from '../storage/entry.repository.js';
import { requireEdited } from './entry-view.js';
import { Reads } from './reading.js';

const LIFETIME_SECONDS = 3600;
/** No API has this name, so a preview token signs nobody in. */
const AUDIENCE = 'preview';

interface Claims {
  readonly preview: Preview;
  readonly tenant: string;
  readonly exp: number;
}

/** Issues and checks the tokens that show one entry's draft. They are signed, and not stored. */
@Injectable()
export class Previews {
  constructor(
    private readonly jwt: JwtService,
    private readonly reads: Reads,
    private readonly entries: EntryRepository,
  ) {}

  issue(context: CallerContext, typeName: string, id: string): Promise<PreviewDto> {
    return this.reads.run(context, {}, async (reading) => {
      const type = await reading.typeOf(typeName);
      const edited = requireEdited(context, type, 'a preview needs');
      const entry = orNotFound(await this.entries.find(type, id, edited));
      const mask = rightsOn(context, type.name, entry).actions.get('read') ?? [];
      const typeKey = mask.length > 0 ? type.stamp : type.id;
      const preview = { entryId: id, typeName: type.name, typeKey, mask };
      const exp = Math.floor(Date.now() / 1000) + LIFETIME_SECONDS;
      const claims: Claims = { preview, tenant: context.tenantId, exp };
      return {
        token: this.jwt.sign(claims, { audience: AUDIENCE }),
        expires_at: new Date(exp * 1000).toISOString(),
      };
    });
  }

  /** What the `preview` parameter lets this caller see. An empty one, as a template leaves it, is none. */
  verify({ tenantId }: CallerContext, given: unknown = ''): Preview | undefined {
    if (typeof given !== 'string') {
      throw ValidationFailed.of('preview', 'invalid_value', 'preview must be given once');
    }
    const token = given.trim();
    if (token === '') return undefined;
    const { preview, tenant } = this.claimsOf(token);
    // If the token chose the tenant, a link could make a site show a stranger's content.
    if (tenant === tenantId) return preview;
    throw new UnauthorizedException(
      'the preview token is of another tenant: name that one in X-Tenant-ID or ?tenant=',
    );
  }

  private claimsOf(token: string): Claims {
    try {
      return this.jwt.verify<Claims>(token, { audience: AUDIENCE });
    } catch (error) {
      const problem = error instanceof TokenExpiredError ? 'has expired' : 'is not valid';
      throw new UnauthorizedException(`the preview token ${problem}: ask for a new one`);
    }
  }
}
