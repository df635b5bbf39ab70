import { Controller, Get, Header, NotFoundException, Param, Res } from '@nestjs/common';
import { ApiExcludeEndpoint } from '@nestjs/swagger';
import type { Response } from 'express';
import { Public } from '../platform/context/route.decorators.js';
import { ApiDescription } from './api-description.js';
import { LIBRARY_FILES, LIBRARY_FOLDER, PAGE, PAGE_POLICY, START_SCRIPT } from './docs-page.js';

/** Public, since it holds nothing of any tenant, and a browser opens it without a token. */
@Public()
@Controller('api/admin')
export class OpenApiController {
  constructor(private readonly description: ApiDescription) {}

  /** This OpenAPI document. */
  @Get('openapi.json')
  document(): object {
    return this.description.document;
  }

  @Get('docs')
  @Header('Content-Security-Policy', PAGE_POLICY)
  @ApiExcludeEndpoint()
  page(): string {
    return PAGE;
  }

  @Get('docs/:file')
  @ApiExcludeEndpoint()
  file(@Param('file') name: string, @Res() response: Response): void {
    if (name === 'start.js') {
      response.type('js').send(START_SCRIPT);
      return;
    }
    if (!LIBRARY_FILES.includes(name)) throw new NotFoundException('no such file');
    response.sendFile(name, { root: LIBRARY_FOLDER, acceptRanges: false });
  }
}
